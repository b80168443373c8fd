import type { State, Status } from "../api/types";
import { Badge, type Tone } from "../ui/Notice";

const tones: Record<State, Tone> = {
  "not live": "plain",
  paused: "warn",
  "no worker": "bad",
  failing: "bad",
  running: "info",
  idle: "good",
};

export const StateBadge = ({ state }: { state: State }) => <Badge tone={tones[state]} text={state} />;

export const flow = (job: Status) => (job.input ? `${job.input} → ${job.outputs?.join(", ")}` : "");

export const pathOf = (job: string, rest = "") => `jobs/${encodeURIComponent(job)}${rest}`;

/** Changes when a run ends, which is when the job's lists do. */
export const versionOf = (job: Status) => job["last-run"]?.started;
