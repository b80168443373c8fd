import { useState } from "preact/hooks";
import { post, remove } from "../api/client";
import type { Action } from "../api/hooks";
import type { Status } from "../api/types";
import { go, links } from "../route";
import { Confirm } from "../ui/Dialog";
import { Icon, IconButton } from "../ui/Icon";
import { Replay } from "./Replay";
import { pathOf } from "./state";

export function Commands({ job, action }: { job: Status; action: Action }) {
  const [dialog, setDialog] = useState<"replay" | "remove">();
  const close = () => setDialog(undefined);
  const send = (command: string) => () => action.run(async () => void (await post(pathOf(job.name, `/${command}`))));
  const removeJob = () => action.run(() => remove(pathOf(job.name)).then(() => go(links.home)));
  const paused = job.state === "paused";
  return (
    <div class="row commands">
      <IconButton icon="trash" label="Remove the job" onClick={() => setDialog("remove")} />
      <a class="button" href={links.edit(job.name)}>
        <Icon name="edit" /> Edit
      </a>
      {job.live ? (
        <>
          <button onClick={send(paused ? "resume" : "pause")}>
            <Icon name={paused ? "play" : "pause"} /> {paused ? "Resume" : "Pause"}
          </button>
          <button onClick={() => setDialog("replay")}>
            <Icon name="replay" /> Replay
          </button>
          <button class="primary" onClick={send("runs")}>
            <Icon name="play" /> Run now
          </button>
        </>
      ) : (
        job.staged && (
          <button class="primary" onClick={send("promote")}>
            Deploy revision {job.staged}
          </button>
        )
      )}
      {dialog === "replay" && <Replay job={job} onClose={close} />}
      {dialog === "remove" && (
        <Confirm title={`Remove ${job.name}?`} verb="Remove" onClose={close} onConfirm={removeJob}>
          It stops on all workers, and its revisions and runs are deleted. Its fingerprints stay, so a new job of this name
          repeats nothing.
        </Confirm>
      )}
    </div>
  );
}
