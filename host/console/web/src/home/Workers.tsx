import type { Worker } from "../api/types";
import { number } from "../format";
import { Badge } from "../ui/Notice";
import { Table, type Column } from "../ui/Table";
import { When } from "../ui/When";

function Health({ worker }: { worker: Worker }) {
  const unable = Object.keys(worker.unable ?? {});
  const waiting = Object.keys(worker.troubles ?? {});
  if (unable.length + waiting.length === 0) return <Badge tone="good" text="ready" />;
  return (
    <>
      {unable.length > 0 && <span class="clamp ink bad">Cannot run {unable.join(", ")}</span>}
      {waiting.length > 0 && <span class="clamp ink warn">Waiting for the store of {waiting.join(", ")}</span>}
    </>
  );
}

const columns: Column<Worker>[] = [
  {
    title: "Worker",
    kind: "text",
    cell: (worker) => (
      <>
        <span class="name">{worker.host}</span>
        <small class="muted clamp">
          process {worker.pid} · {worker.version}
        </small>
      </>
    ),
  },
  { title: "Health", kind: "text", cell: (worker) => <Health worker={worker} /> },
  { title: "Started", cell: (worker) => <When at={worker.started} /> },
  { title: "Runs", kind: "number", cell: (worker) => number(worker.runs?.length) },
  { title: "Tasks", kind: "number", cell: (worker) => number(worker.tasks) },
];

export const Workers = ({ workers }: { workers: Worker[] }) => (
  <section class="stack">
    <h2>Workers</h2>
    <div class="card">
      <Table label="Workers" columns={columns} rows={workers} />
    </div>
  </section>
);
