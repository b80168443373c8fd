// The lines of a trace, as host/trace gives them.

export interface Item {
  listing?: Listing;
  object?: TracedObject;
  sample?: Sample;
  failure?: { url: string; reason: string };
  summary?: Summary;
  error?: string;
}

export interface Group {
  reason?: string;
  count: number;
  bytes: number;
  keys: string[];
}

export interface Listing {
  source: string;
  complete: boolean;
  listed: number;
  chosen: Group;
  skipped: Group[];
  hint?: string;
}

export interface TracedObject {
  url: string;
  size: number;
  decoding: string[];
  skipped?: string;
  copies?: Destination[];
}

export interface Sample {
  object: string;
  position: string;
  steps: SampleStep[];
  fate: string;
  destinations: Destination[];
}

export interface SampleStep {
  name: string;
  effect: string;
  reason?: string;
  values?: { path: string; json: string }[];
  event: string;
  clipped?: boolean;
  changes?: FieldChange[];
  "more-changes"?: number;
}

export interface FieldChange {
  path: string;
  kind: "added" | "removed" | "replaced";
  before?: string;
  after?: string;
}

export interface Destination {
  output: string;
  url?: string;
  values?: Record<string, string>;
  deletes?: boolean;
}

export interface Summary {
  objects: number;
  "bytes-read": number;
  steps: { in: number; out: number }[];
  destinations: (Destination & { count: number })[];
  "more-destinations"?: boolean;
  ended: "enough" | "exhausted" | "timed-out" | "failing";
  seconds: number;
}
