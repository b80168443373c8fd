import { useState } from "preact/hooks";
import { post } from "../api/client";
import { useAction, useGet } from "../api/hooks";
import type { Change, Revision, Status } from "../api/types";
import { Badge, Empty, Outcome, Trouble } from "../ui/Notice";
import { When } from "../ui/When";
import { Diff } from "./Diff";
import { pathOf } from "./state";

export function Revisions({ job }: { job: Status }) {
  const entries = (job.revisions ?? []).toReversed();
  const [picked, pick] = useState<number>();
  const chosen = picked ?? job.staged ?? job.live;
  // The live revision is compared with the one before it, and any other with the live one.
  const base = (chosen === job.live ? entries.find((entry) => entry.number < chosen!)?.number : job.live) ?? chosen;
  const [before, after] = [base, chosen].map((number) =>
    useGet<Revision>(number ? pathOf(job.name, `/revisions/${number}`) : undefined),
  );
  const action = useAction();
  if (!chosen)
    return (
      <div class="card">
        <Empty title="No revisions" />
      </div>
    );

  const makeLive = () =>
    action.run(async () => `Revision ${(await post<Change>(pathOf(job.name, "/rollback"), { to: chosen })).revision} is live.`);
  return (
    <>
      <Outcome action={action} />
      <Trouble error={before.error ?? after.error} />
      <div class="card revisions">
        <div class="choices" role="group" aria-label="Revisions">
          {entries.map(({ number, at }) => (
            <button key={number} aria-pressed={number === chosen} onClick={() => pick(number)}>
              <span class="grow">
                Revision {number}
                <small class="muted">
                  <When at={at} />
                </small>
              </span>
              {number === job.live && <Badge tone="good" text="live" />}
              {number === job.staged && <Badge tone="info" text="staged" />}
            </button>
          ))}
        </div>
        <div>
          <header class="row">
            <h3 class="grow">{base === chosen ? `Revision ${chosen}` : `Changes from revision ${base} to ${chosen}`}</h3>
            {chosen !== job.live && (
              <button class="primary" disabled={action.busy} onClick={makeLive}>
                {chosen < (job.live ?? 0) ? "Roll back to" : "Deploy"} revision {chosen}
              </button>
            )}
          </header>
          {before.data && after.data && <Diff before={before.data} after={after.data} />}
        </div>
      </div>
    </>
  );
}
