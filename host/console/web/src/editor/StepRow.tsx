import { useState } from "preact/hooks";
import type { Problem } from "../api/types";
import { number } from "../format";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import type { Data, Fields } from "./data";
import { Prose } from "./form/Prose";
import type { Catalog, Role } from "./schema";
import { gist, stepWith, withStep, type Step } from "./steps";
import type { Summary } from "./trace/items";

interface Props {
  catalog: Catalog;
  job: Fields;
  steps: Step[];
  selected: Step;
  problems: Problem[];
  summary?: Summary;
  onSelect: (id: string) => void;
  onEdit: (job: Data, id: string) => void;
}

/** How many events of the trace have left a step. */
function passed(step: Step, summary?: Summary) {
  if (!summary || step.role === "job" || step.role === "dead-letter") return undefined;
  if (step.role !== "output") return summary.steps[step.role === "input" ? 0 : Number(step.path[1]) + 1]?.out;
  const own = summary.destinations.filter((destination) => destination.output.startsWith(`${step.id}.`));
  return summary["more-destinations"] || own.length === 0
    ? undefined
    : own.reduce((sum, destination) => sum + destination.count, 0);
}

export function StepRow({ catalog, job, steps, selected, problems, summary, onSelect, onEdit }: Props) {
  const [adding, setAdding] = useState<Role>();
  const cards = (...roles: Role[]) =>
    steps
      .filter((step) => roles.includes(step.role))
      .map((step) => {
        const faults = problems.filter((problem) => stepWith(steps, problem) === step).length;
        const events = passed(step, summary);
        return (
          <button
            key={step.id}
            class={`step ${step.role}`}
            data-step={step.id}
            aria-pressed={step === selected}
            onClick={() => onSelect(step.id)}
          >
            <span class="row">
              <b class="grow">
                {step.role === "job" ? "Settings" : step.kind || "None"}{" "}
                {!["job", "action"].includes(step.role) && <small>{step.role}</small>}
              </b>
              {faults > 0 && (
                <span class="count bad" title="Problems">
                  {faults}
                </span>
              )}
              {events !== undefined && (
                <span class="count good" title="Events after this step, in the trace">
                  {number(events)}
                </span>
              )}
            </span>
            <small class="muted clamp">{gist(step) || "–"}</small>
          </button>
        );
      });
  const adder = (role: Role) => (
    <button class="step add" aria-label={`Add ${role}`} onClick={() => setAdding(role)}>
      <Icon name="add" /> {role}
    </button>
  );
  const choices = (role: Role) => (
    <div class="kinds">
      {Object.entries(catalog[role]).map(([kind, schema]) => (
        <button
          data-kind={`${role}.${kind}`}
          onClick={() => {
            setAdding(undefined);
            onEdit(...withStep(job, role, kind));
          }}
        >
          <b>{kind}</b>
          <small class="muted">
            <Prose text={schema.description} />
          </small>
        </button>
      ))}
    </div>
  );
  return (
    <nav class="steps" aria-label="Steps">
      {cards("job", "input", "action")}
      {adder("action")}
      {cards("output", "dead-letter")}
      {adder("output")}
      {adding && (
        <Dialog title={`Add an ${adding}`} onClose={() => setAdding(undefined)}>
          {choices(adding)}
          {adding === "output" && !job["dead-letter"] && (
            <details>
              <summary>A dead letter, for rejected events</summary>
              {choices("dead-letter")}
            </details>
          )}
        </Dialog>
      )}
    </nav>
  );
}
