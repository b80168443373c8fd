import type { Run } from "../api/types";
import { bytes, count, number } from "../format";

export const newlyFailed = (run: Run) => run.objects.failed - (run.objects["failed-earlier"] ?? 0);

export const skipped = (run: Run) => Object.entries(run.objects.skipped).map(([reason, n]) => `${number(n)} ${reason}`);

export function runOutcome(run: Run) {
  const parts = [
    run.objects.read && `${count(run.objects.read, "object")} read`,
    run.objects.failed && `${number(run.objects.failed)} failed`,
    run.events.written && `${count(run.events.written, "event")} written`,
    run.events.rejected && `${number(run.events.rejected)} rejected`,
  ];
  return run.error ?? (parts.filter(Boolean).join(", ") || "Nothing new");
}

export function Progress({ run }: { run: Run }) {
  const { read, pending } = run.objects;
  return (
    <>
      <progress aria-label="Progress" max={Math.max(run["bytes-planned"], 1)} value={run["bytes-read"]} />
      <small class="muted">
        {number(read)} of {count(read + pending, "object")} · {bytes(run["bytes-read"])} of {bytes(run["bytes-planned"])}
      </small>
    </>
  );
}
