import { useGet } from "../api/hooks";
import type { Run, Status } from "../api/types";
import { bytes, dateTime, duration, number } from "../format";
import { links } from "../route";
import { Badge, Empty, Trouble } from "../ui/Notice";
import { Table, type Column } from "../ui/Table";
import { When } from "../ui/When";
import { Progress, newlyFailed, skipped } from "./run";
import { pathOf, versionOf } from "./state";

function Result({ run, running }: { run: Run; running: boolean }) {
  if (running) return <Badge tone="info" text={run["dry-run"] ? "counting" : "running"} />;
  if (run.error || run.objects.pending > 0) return <Badge tone="bad" text="stopped" />;
  if (newlyFailed(run) > 0) return <Badge tone="bad" text="failures" />;
  if (run.events.rejected > 0) return <Badge tone="warn" text="rejects" />;
  return run.objects.read > 0 ? <Badge tone="good" text="delivered" /> : <Badge tone="plain" text="nothing new" />;
}

function Objects({ job, run }: { job: string; run: Run }) {
  const { read, failed, pending } = run.objects;
  return (
    <>
      <span>
        {number(read)} read{pending > 0 && `, ${number(pending)} pending`}
        {failed > 0 && (
          <>
            ,{" "}
            <a class="ink bad" href={links.job(job, "failures", run.ledger ?? "")}>
              {number(failed)} failed
            </a>
          </>
        )}
      </span>
      {skipped(run).length > 0 && <small class="muted">Skipped: {skipped(run).join(", ")}</small>}
      {run.error && <small class="ink bad">{run.error}</small>}
    </>
  );
}

export function Runs({ job }: { job: Status }) {
  const { data: ended, error } = useGet<Run[]>(pathOf(job.name, "/runs"), 10_000, versionOf(job));
  if (!ended) return <Trouble error={error} />;
  const running = job.running ?? [];
  const runs = [...running, ...ended.filter((run) => !running.some((other) => other.started === run.started))];
  const columns: Column<Run>[] = [
    { title: "Result", cell: (run) => <Result run={run} running={running.includes(run)} /> },
    {
      title: "Started",
      cell: (run) => (
        <>
          <When at={run.started} />
          <small
            class="muted"
            title={[run.run, run.from && `from ${dateTime(run.from)}`, run.to && `to ${dateTime(run.to)}`]
              .filter(Boolean)
              .join("\n")}
          >
            by {run.cause}
          </small>
        </>
      ),
    },
    {
      title: "Objects",
      kind: "text",
      cell: (run) => (running.includes(run) ? <Progress run={run} /> : <Objects job={job.name} run={run} />),
    },
    { title: "Size", kind: "number", cell: (run) => bytes(run["bytes-read"]) },
    { title: "Events in", kind: "number", cell: (run) => number(run.events.in) },
    { title: "Dropped", kind: "number", cell: (run) => number(run.events.dropped) },
    { title: "Rejected", kind: "number", cell: (run) => number(run.events.rejected) },
    { title: "Written", kind: "number", cell: (run) => number(run.events.written) },
    { title: "Took", kind: "number", cell: (run) => duration(run.seconds) },
  ];
  return (
    <div class="card">
      {runs.length > 0 ? (
        <Table label="Runs" columns={columns} rows={runs} />
      ) : (
        <Empty title="No runs yet">
          <p>
            {!job.live
              ? "Deploy a revision to start it."
              : job.scheduled
                ? "The first comes at the next tick."
                : "The job has no schedule, so it waits for a trigger, such as Run now."}
          </p>
        </Empty>
      )}
    </div>
  );
}
