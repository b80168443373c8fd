import { useState } from "preact/hooks";
import type { Reject, Status } from "../api/types";
import { Empty, Trouble } from "../ui/Notice";
import { Table, type Column } from "../ui/Table";
import { When } from "../ui/When";
import { usePaged } from "./paged";

const body = (reject: Reject) => reject.event ?? (reject.event_base64 && `base64: ${reject.event_base64}`);

export function Rejects({ job }: { job: Status }) {
  const [bodies, setBodies] = useState(false);
  const { page, error, pager } = usePaged<Reject>(job, `rejects?bodies=${bodies}`);
  if (!page) return <Trouble error={error} />;
  if (page.total === 0) {
    return (
      <div class="card">
        <Empty title="No rejected events">
          <p>A job with a dead letter sends them there instead.</p>
        </Empty>
      </div>
    );
  }
  const columns: Column<Reject>[] = [
    {
      title: "Object",
      kind: "text",
      cell: (reject) => (
        <>
          <code>{reject.object}</code>
          <small class="muted">{reject.position}</small>
        </>
      ),
    },
    {
      title: "Reason",
      kind: "text",
      cell: (reject) => (
        <>
          {reject.reason}
          {bodies && body(reject) && <pre>{body(reject)}</pre>}
        </>
      ),
    },
    { title: "When", cell: (reject) => <When at={reject.time} /> },
  ];
  return (
    <>
      <div class="row">
        <p class="muted grow">No action has masked these events, so their text is fetched only when you ask.</p>
        <button onClick={() => setBodies(!bodies)}>{bodies ? "Hide events" : "Show events"}</button>
      </div>
      <div class="card">
        <Table label="Rejects" columns={columns} rows={page.items} />
      </div>
      {pager}
    </>
  );
}
