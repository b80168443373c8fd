import { useMemo, useRef, useState } from "preact/hooks";
import { post } from "../api/client";
import { useAction, useAsk } from "../api/hooks";
import type { Change, Problem } from "../api/types";
import { count } from "../format";
import { links } from "../route";
import { Confirm } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Notice, Outcome, Trouble } from "../ui/Notice";
import { same, type Data, type Fields } from "./data";
import { read, write } from "./document";
import { download, dropDraft, keepDraft, keptDraft, type Kept } from "./drafts";
import { Publish } from "./Publish";
import type { Catalog } from "./schema";
import { SetValues } from "./SetValues";
import { StepPanel } from "./StepPanel";
import { StepRow } from "./StepRow";
import { atItsField, stepWith, stepsOf } from "./steps";
import { TracePanel } from "./trace/TracePanel";
import { useTrace } from "./trace/useTrace";
import { useShortcuts } from "./useShortcuts";
import { YamlPane } from "./YamlPane";

export function Editor(props: { catalog: Catalog; secrets: string[]; stored: Kept }) {
  const [stored, setStored] = useState(props.stored);
  const [work, setWork] = useState(() => keptDraft(stored.job) ?? stored);
  const [selected, select] = useState(stored.job ? "input" : "");
  const [discarding, setDiscarding] = useState(false);
  const { latest, ...draft } = work;
  const reading = useMemo(() => read(work.text), [work.text]);
  const check = useAsk(JSON.stringify(draft), (signal) => post<{ problems: Problem[] }>("check", draft, signal));
  const action = useAction();

  // While the text is not YAML, as it often is halfway through a line, the forms stay as they were.
  const readable = useRef<Fields>({});
  const job = (readable.current = reading.data ?? readable.current);
  const steps = stepsOf(job);
  const step = steps.find((each) => each.id === selected) ?? steps.find((each) => each.id === `${selected}.0`) ?? steps[0];
  const problems = check.data?.problems.map(atItsField) ?? [];
  const trace = useTrace(draft, problems.length > 0 && problems.every((problem) => stepWith(steps, problem).role === "output"));
  const name = String(job.name ?? stored.job ?? "job");
  const differs = (next: Kept) => next.text !== stored.text || !same(next.set, stored.set);

  const update = (change: Partial<Kept>) => {
    const next = { ...work, ...change };
    if (differs(next)) keepDraft(next);
    else dropDraft(next.job);
    setWork(next);
    action.clear();
  };
  const edit = (data: Data, id = step.id) => {
    update({ text: write(work.text, data) });
    select(id);
  };
  const staged = ({ job, revision }: Change) => {
    const next = { ...work, job, revision, latest: Math.max(job === work.job ? latest : 0, revision) };
    history.replaceState(null, "", links.edit(job));
    setStored(next);
    setWork(next);
  };
  const save = () => download(`${name}.yaml`, work.text);
  useShortcuts({ Enter: trace.start, s: save });

  return (
    <main class="editor">
      <header class="row">
        <div class="row grow">
          <a class="crumb" href={stored.job ? links.job(stored.job) : links.home}>
            {stored.job ?? "Jobs"}
          </a>
          <h1>{stored.job ? "Edit" : "New job"}</h1>
          {problems.length > 0 ? (
            <button class="badge bad" onClick={() => select(stepWith(steps, problems[0]).id)}>
              {count(problems.length, "problem")}
            </button>
          ) : (
            check.data && <span class="badge good">Valid</span>
          )}
          <small class="muted">{differs(work) ? "Local draft" : stored.revision && `Revision ${stored.revision}`}</small>
          {differs(work) && (
            <button class="link" onClick={() => setDiscarding(true)}>
              Discard
            </button>
          )}
        </div>
        <div class="row">
          <button title="Ctrl+Enter" onClick={trace.start}>
            <Icon name="play" /> Run & Trace
          </button>
          <button title="Save as a file (Ctrl+S)" onClick={save}>
            <Icon name="save" /> Save
          </button>
          <Publish work={work} action={action} onStaged={staged} />
        </div>
      </header>
      {latest < stored.latest && (
        <Notice tone="warn">This draft is older than revision {stored.latest}. Discard it to start from there.</Notice>
      )}
      <Outcome action={action} />
      <Trouble error={check.error} />
      <div inert={!reading.data}>
        <StepRow
          catalog={props.catalog}
          job={job}
          steps={steps}
          selected={step}
          problems={problems}
          summary={trace.stale ? undefined : trace.summary}
          onSelect={select}
          onEdit={edit}
        />
      </div>
      <div class="panes">
        <section class="card pane" aria-label="Options" inert={!reading.data}>
          <StepPanel
            key={step.id}
            catalog={props.catalog}
            secrets={props.secrets}
            draft={draft}
            job={job}
            step={step}
            onEdit={edit}
            problems={problems.filter((problem) => !reading.data || stepWith(steps, problem) === step)}
          >
            {step.role === "job" && work.set && <SetValues values={work.set} onChange={(set) => update({ set })} />}
          </StepPanel>
        </section>
        <YamlPane
          name={name}
          text={work.text}
          problems={check.waiting ? undefined : problems}
          marked={step.id ? reading.rangeOf(step.path) : undefined}
          onChange={(text) => update({ text })}
        />
      </div>
      {trace.open && <TracePanel trace={trace} />}
      {discarding && (
        <Confirm
          title="Discard the draft?"
          verb="Discard"
          onClose={() => setDiscarding(false)}
          onConfirm={() => update({ set: undefined, ...stored })}
        >
          The changes that are not staged or deployed are lost.
        </Confirm>
      )}
    </main>
  );
}
