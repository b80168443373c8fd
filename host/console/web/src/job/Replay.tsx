import { useEffect, useMemo, useState } from "preact/hooks";
import { ApiError, get, post } from "../api/client";
import { useAction } from "../api/hooks";
import type { Run, Status } from "../api/types";
import { bytes, count } from "../format";
import { go, links } from "../route";
import { Dialog } from "../ui/Dialog";
import { Notice, Outcome } from "../ui/Notice";
import { skipped } from "./run";
import { pathOf } from "./state";

const blank = { from: "", to: "", names: "", eventTime: "", output: "" };

const requestOf = (form: typeof blank) => ({
  replay: true,
  from: form.from.trim() || undefined,
  to: form.to.trim() || undefined,
  "object-names": form.names.trim() ? form.names.split("\n").filter(Boolean) : undefined,
  "event-time": form.eventTime.trim() || undefined,
  "other-output": form.output.trim() ? form.output : undefined,
});

/** Counting a large bucket can outlast one call's patience. */
const endOf = (path: string, signal: AbortSignal): Promise<Run> =>
  get<Run>(path, signal).catch((error) =>
    error instanceof ApiError && error.status === 504 ? endOf(path, signal) : Promise.reject(error),
  );

/** A replay can start only after a dry run of the very same request. */
export function Replay({ job, onClose }: { job: Status; onClose: () => void }) {
  const [form, setForm] = useState(blank);
  const [counted, setCounted] = useState<{ form: typeof blank; run: Run }>();
  const action = useAction();
  const open = useMemo(() => new AbortController(), []);
  useEffect(() => () => open.abort(), []);
  const runs = pathOf(job.name, "/runs");
  const dry = counted?.form === form ? counted.run : undefined;

  const dryRun = () =>
    action.run(async () => {
      const queued = await post<{ run: string }>(runs, { ...requestOf(form), "dry-run": true });
      const run = await endOf(`${runs}/${queued.run}`, open.signal);
      if (run.error) throw new Error(run.error);
      setCounted({ form, run });
    });
  const start = () =>
    action.run(async () => {
      await post(runs, requestOf(form));
      go(links.job(job.name, "runs"));
      onClose();
    });
  const bind = (name: keyof typeof blank) => ({
    name,
    value: form[name],
    spellcheck: false,
    onInput: (event: Event) => setForm({ ...form, [name]: (event.target as HTMLInputElement).value }),
  });
  const waits = job.state === "paused" || job.state === "no worker";
  return (
    <Dialog title={`Replay ${job.name}`} onClose={onClose}>
      <p class="muted">Delivers objects again, whether or not the job has read them. Times are in UTC unless they name a zone.</p>
      <div class="pair">
        <label class="stack tight">
          From
          <input {...bind("from")} placeholder="2026-12-01" autofocus />
        </label>
        <label class="stack tight">
          To, not included
          <input {...bind("to")} placeholder="2026-12-02T06:00:00Z" />
        </label>
      </div>
      <label class="stack tight">
        Only these prefixes, one a line
        <textarea {...bind("names")} rows={2} placeholder="All of the job's" />
      </label>
      <details>
        <summary>More options</summary>
        <div class="stack">
          <label class="stack tight">
            Pass only events whose time in this field is in the range
            <input {...bind("eventTime")} />
          </label>
          <label class="stack tight">
            Another output, as YAML
            <textarea {...bind("output")} rows={3} placeholder="The job's own" />
          </label>
        </div>
      </details>
      {waits && <Notice tone="warn">No worker runs the job now, so it cannot count.</Notice>}
      {dry && (
        <Notice tone="info">
          It would read <b>{count(dry.objects.pending, "object")}</b>, {bytes(dry["bytes-planned"])} in all.
          {skipped(dry).length > 0 && ` Skipped: ${skipped(dry).join(", ")}.`}
        </Notice>
      )}
      <Outcome action={action} />
      <footer class="row end">
        <button class={dry ? "" : "primary"} disabled={waits} onClick={() => action.busy || dryRun()}>
          {action.busy ? "Working…" : "Dry run"}
        </button>
        <button class={dry ? "primary" : ""} disabled={!dry?.objects.pending || action.busy} onClick={start}>
          Start the replay
        </button>
      </footer>
    </Dialog>
  );
}
