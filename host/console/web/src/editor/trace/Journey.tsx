import { count, sentence } from "../../format";
import { Badge, type Tone } from "../../ui/Notice";
import type { Destination, FieldChange, Sample, SampleStep } from "./items";
import { linesOf } from "./lines";

export const toneOf = (effect: string): Tone =>
  (({ written: "good", changed: "info", split: "info", made: "info", dropped: "warn", kept: "warn", rejected: "bad" }) as const)[
    effect
  ] ?? "plain";

export const Target = ({ destination: { output, url, values = {}, deletes } }: { destination: Destination }) => (
  <code class="target">
    {deletes && "Deletes "}
    {[url ?? output, ...Object.entries(values).map(([name, value]) => `${name}: ${value}`)].join("\n")}
  </code>
);

const Changed = ({ change: { path, kind, before, after } }: { change: FieldChange }) => (
  <>
    {kind !== "added" && (
      <div class="removed">
        − {path}: {before}
      </div>
    )}
    {kind !== "removed" && (
      <div class="added">
        + {path}: {after}
      </div>
    )}
  </>
);

function EventText({ step }: { step: SampleStep }) {
  // What the input rejects need not be JSON.
  if (step.clipped || (step.name === "input" && step.effect === "rejected"))
    return (
      <pre>
        {step.event}
        {step.clipped && "…"}
      </pre>
    );
  const touched = (path: string) =>
    step.changes?.some((c) => c.kind !== "removed" && [`${c.path}.`, `${c.path}[`].some((p) => `${path}.`.startsWith(p)));
  return (
    <div class="event">
      {linesOf(step.event).map(({ depth, path, name, value }) => (
        <div class={touched(path) ? "added" : ""} style={{ "--depth": depth }}>
          {name && <span class="tok-propertyName">{name}: </span>}
          {value}
        </div>
      ))}
    </div>
  );
}

/** One event after each step, side by side. */
export const Journey = ({ sample }: { sample: Sample }) => (
  <div class="journey" role="group" tabIndex={0} aria-label="The event after each step">
    {sample.steps.map((step) => (
      <article>
        <header class="row">
          <h3 class="grow">{step.name}</h3>
          <Badge tone={toneOf(step.effect)} text={step.effect} />
        </header>
        {step.reason && <p class={`ink ${toneOf(step.effect)}`}>{sentence(step.reason)}</p>}
        {step.values?.map(({ path, json }) => (
          <p>
            <code>{path}</code> is {json ? <code>{json}</code> : "missing"}
          </p>
        ))}
        {step.name === "output" && sample.destinations.map((destination) => <Target destination={destination} />)}
        {step.changes && (
          <div class="event changes">
            {step.changes.map((change) => (
              <Changed change={change} />
            ))}
            {step["more-changes"] && <div class="muted">and {count(step["more-changes"], "other")}</div>}
          </div>
        )}
        <EventText step={step} />
      </article>
    ))}
  </div>
);
