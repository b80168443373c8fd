import { useEffect, useRef, useState } from "preact/hooks";
import { bytes, count, duration } from "../../format";
import { IconButton } from "../../ui/Icon";
import { Badge, Empty, Notice } from "../../ui/Notice";
import type { Summary } from "./items";
import { Journey, toneOf } from "./Journey";
import { Objects } from "./Objects";
import type { Trace } from "./useTrace";

const endings = { enough: "", exhausted: "", "timed-out": " The search ran out of time.", failing: " Too many objects failed." };

const told = (s: Summary) =>
  `Read ${count(s.steps[0].in, "event")}, ${bytes(s["bytes-read"])}, in ${duration(s.seconds)}. Nothing was written.${endings[s.ended]}`;

export function TracePanel({ trace }: { trace: Trace }) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current!.scrollIntoView({ block: "nearest" }), []);
  const samples = trace.items.flatMap((item) => item.sample ?? []);
  const [picked, pick] = useState<number>();
  const sample = samples[picked ?? -1] ?? samples.find((each) => each.fate === "written") ?? samples[0];
  return (
    <section class="card pane trace" aria-label="Trace" ref={panel}>
      <header class="row">
        <h2>Trace</h2>
        <small class="muted clamp fill" role="status">
          {trace.summary ? told(trace.summary) : trace.running && "Reading…"}
        </small>
        {trace.withoutOutput && <Badge tone="plain" text="without the output" />}
        {trace.stale && (
          <button class="badge warn" onClick={trace.start}>
            The job has changed: run again
          </button>
        )}
        <select aria-label="Events to show" value={trace.limit} onChange={(e) => trace.setLimit(Number(e.currentTarget.value))}>
          {[5, 20, 100].map((n) => (
            <option value={n}>{n} events</option>
          ))}
        </select>
        <IconButton icon="close" label="Close the trace" onClick={trace.close} />
      </header>
      {trace.error && <Notice tone="bad">{trace.error}</Notice>}
      {trace.items[0]?.listing && (
        <div class="findings">
          <Objects items={trace.items} />
          {sample ? (
            <div class="samples">
              <div class="picker" role="group" aria-label="Events">
                {samples.map((each, i) => (
                  <button
                    class={`badge ${toneOf(each.fate)}`}
                    aria-pressed={each === sample}
                    title={each.object}
                    onClick={() => pick(i)}
                  >
                    {each.position} {each.fate}
                  </button>
                ))}
              </div>
              <Journey sample={sample} />
            </div>
          ) : (
            trace.summary && <Empty title="No events to show" />
          )}
        </div>
      )}
    </section>
  );
}
