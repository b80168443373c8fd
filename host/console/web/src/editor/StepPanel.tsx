import type { ComponentChildren } from "preact";
import type { Draft, Problem } from "../api/types";
import { sentence } from "../format";
import { IconButton } from "../ui/Icon";
import { listOf, moved, setIn, type Data, type Fields } from "./data";
import { Surroundings } from "./form/context";
import { Prose } from "./form/Prose";
import { StepForm } from "./form/StepForm";
import type { Catalog } from "./schema";
import { withOptions, type Step } from "./steps";

interface Props {
  catalog: Catalog;
  secrets: string[];
  draft: Draft;
  job: Fields;
  step: Step;
  problems: Problem[];
  onEdit: (job: Data, id?: string) => void;
  children: ComponentChildren;
}

export function StepPanel({ catalog, secrets, draft, job, step, problems, onEdit, children }: Props) {
  const kinds = catalog[step.role];
  const schema = Object.hasOwn(kinds, step.kind) ? kinds[step.kind] : undefined;
  const [key, index] = step.path as [string, number?];
  const siblings = listOf(job[key]);

  const changeKind = (kind: string) => {
    const shared = Object.entries(step.options).filter(([name]) => kinds[kind].properties?.[name]);
    onEdit(withOptions(job, step, Object.fromEntries(shared), kind));
  };
  const move = (to: number) => onEdit({ ...job, [key]: moved(siblings, index!, to) }, `${key}.${to}`);
  const remove = () =>
    onEdit(setIn(job, siblings.length > 1 ? step.path : [key], undefined), index ? `${key}.${index - 1}` : "input");
  const removable = step.role === "action" || step.role === "dead-letter" || (step.role === "output" && siblings.length > 1);
  return (
    <>
      <header class="row">
        <h2>{step.role === "job" ? "Settings" : sentence(step.role)}</h2>
        {step.role !== "job" && (
          <select aria-label={`Kind of ${step.role}`} value={step.kind} onChange={(e) => changeKind(e.currentTarget.value)}>
            {!schema && <option disabled>{step.kind}</option>}
            {Object.keys(kinds).map((kind) => (
              <option key={kind}>{kind}</option>
            ))}
          </select>
        )}
        <small class="muted clamp fill">
          <Prose text={schema?.description} />
        </small>
        {step.role === "action" && (
          <>
            <IconButton icon="left" label="Move earlier" disabled={index === 0} onClick={() => move(index! - 1)} />
            <IconButton
              icon="right"
              label="Move later"
              disabled={index === siblings.length - 1}
              onClick={() => move(index! + 1)}
            />
          </>
        )}
        {removable && <IconButton icon="trash" label="Remove the step" onClick={remove} />}
      </header>
      <div class="scroll">
        <Surroundings.Provider
          value={{ draft, step, secrets, problems, browsable: step.role !== "action" && step.kind in catalog.input }}
        >
          <StepForm key={step.kind} schema={schema ?? {}} onChange={(options) => onEdit(withOptions(job, step, options))} />
        </Surroundings.Provider>
        {children}
      </div>
    </>
  );
}
