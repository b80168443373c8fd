// The API's answers, as docs/api.md describes them.

export type State = "not live" | "paused" | "no worker" | "failing" | "running" | "idle";

export interface Status {
  name: string;
  state: State;
  description?: string;
  tags?: string[];
  metrics: boolean;
  scheduled: boolean;
  input: string;
  outputs?: string[];
  live?: number;
  staged?: number;
  revisions?: { number: number; at: string }[];
  problems?: string[];
  "next-tick"?: string;
  mark?: string;
  triggers: number;
  running?: Run[];
  "last-run"?: Run;
}

export interface Run {
  run: string;
  cause: string;
  started: string;
  seconds: number;
  from?: string;
  to?: string;
  "dry-run"?: boolean;
  objects: {
    listed: number;
    read: number;
    skipped: Record<string, number>;
    failed: number;
    pending: number;
    "failed-earlier"?: number;
  };
  events: { in: number; dropped: number; rejected: number; written: number };
  "bytes-read": number;
  "bytes-planned": number;
  error?: string;
  ledger?: string;
}

export interface Worker {
  id: string;
  host: string;
  pid: number;
  version: string;
  started: string;
  tasks: number;
  runs?: Run[];
  unable?: Record<string, string>;
  troubles?: Record<string, string>;
}

export type Measure = "objects" | "bytes" | "events-in" | "written" | "rejected" | "failed-objects" | "stopped-runs";
export type Work = Partial<Record<Measure, number>>;

export interface Activity {
  "step-seconds": number;
  points: (Work & { at: number })[];
  total: Work;
}

export interface Page<T> {
  total: number;
  items: T[];
}

export interface Failure {
  url: string;
  kind: string;
  reason: string;
  at: string;
  again?: boolean;
}

export interface Reject {
  object: string;
  position: string;
  reason: string;
  time: string;
  event?: string;
  event_base64?: string;
}

export interface Revision {
  text: string;
  set?: Record<string, string>;
}

export interface Draft extends Revision {
  job?: string;
  revision?: number;
}

export interface Change {
  job: string;
  revision: number;
}

export interface Problem {
  line: number;
  column: number;
  path: string;
  message: string;
}

export interface Listing {
  base: string;
  entries: { url: string; folder?: boolean; size: number; modified?: string; version?: string }[];
  more: boolean;
}
