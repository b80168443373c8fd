import { useState } from "preact/hooks";
import { post } from "../api/client";
import { useAction } from "../api/hooks";
import type { Failure, Status } from "../api/types";
import { count } from "../format";
import { Confirm } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Badge, Empty, Outcome, Trouble } from "../ui/Notice";
import { Table, type Column } from "../ui/Table";
import { When } from "../ui/When";
import { usePaged } from "./paged";
import { pathOf } from "./state";

const columns: Column<Failure>[] = [
  { title: "Object", kind: "text", cell: (failure) => <code>{failure.url}</code> },
  {
    title: "Kind",
    cell: (failure) => (
      <>
        <Badge tone="bad" text={failure.kind} />
        {failure.again && <small class="muted">in the next run</small>}
      </>
    ),
  },
  { title: "Reason", kind: "text", cell: (failure) => failure.reason },
  { title: "Since", cell: (failure) => <When at={failure.at} /> },
];

/** A ledger is named for the failures of a replay. */
export function Failures({ job, ledger = "" }: { job: Status; ledger?: string }) {
  const query = `?ledger=${encodeURIComponent(ledger)}`;
  const { page, error, pager } = usePaged<Failure>(job, `failures${query}`);
  const [asking, setAsking] = useState(false);
  const action = useAction();
  if (!page) return <Trouble error={error} />;
  if (page.total === 0)
    return (
      <div class="card">
        <Empty title="No failed objects" />
      </div>
    );

  const retry = () =>
    action.run(async () => {
      const { objects } = await post<{ objects: number }>(pathOf(job.name, `/failures/retry${query}`));
      if (ledger) return `Repeat the replay to try ${count(objects, "object")} again.`;
      await post(pathOf(job.name, "/runs"));
      return `A run is queued to try ${count(objects, "object")} again.`;
    });
  const mayRepeat = page.total > page.items.length || page.items.some((failure) => failure.kind === "in doubt");
  return (
    <>
      <div class="row">
        <p class="muted grow">
          {ledger ? "These objects failed in a replay." : "A broken object is left out until it changes or is retried."}
        </p>
        <button disabled={action.busy} onClick={() => (mayRepeat ? setAsking(true) : retry())}>
          <Icon name="replay" /> Retry all
        </button>
      </div>
      <Outcome action={action} />
      <div class="card">
        <Table label="Failures" columns={columns} rows={page.items} />
      </div>
      {pager}
      {asking && (
        <Confirm title={`Retry ${count(page.total, "object")}?`} verb="Retry" onClose={() => setAsking(false)} onConfirm={retry}>
          Objects that are in doubt may be partly delivered already, so their events can arrive as duplicates.
        </Confirm>
      )}
    </>
  );
}
