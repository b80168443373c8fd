import { useState } from "preact/hooks";
import { ApiError, post } from "../api/client";
import type { Action } from "../api/hooks";
import type { Change } from "../api/types";
import { sentence } from "../format";
import { go, links } from "../route";
import { Confirm } from "../ui/Dialog";
import { dropDraft, type Kept } from "./drafts";

/** Stages or deploys, and asks before it replaces what someone else has done. */
export function Publish({ work, action, onStaged }: { work: Kept; action: Action; onStaged: (change: Change) => void }) {
  const [conflict, setConflict] = useState<{ stage: boolean; message: string }>();
  const publish = (stage: boolean, latest?: number) =>
    action.run(async () => {
      try {
        const change = await post<Change>("jobs", { ...work, stage, latest });
        dropDraft(work.job);
        if (!stage) return go(links.job(change.job));
        onStaged(change);
        return `Revision ${change.revision} is staged: checked and stored, and live once it is deployed.`;
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 409)) throw error;
        setConflict({ stage, message: error.message });
      }
    });
  return (
    <>
      <button onClick={() => action.busy || publish(true, work.latest)}>Stage</button>
      <button class="primary" onClick={() => action.busy || publish(false, work.latest)}>
        Deploy
      </button>
      {conflict && (
        <Confirm
          title="Replace the job?"
          verb={conflict.stage ? "Stage anyway" : "Deploy anyway"}
          onClose={() => setConflict(undefined)}
          onConfirm={() => publish(conflict.stage)}
        >
          {sentence(conflict.message)}. This text would become its next revision.
        </Confirm>
      )}
    </>
  );
}
