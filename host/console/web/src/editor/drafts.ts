import type { Draft } from "../api/types";

/** Work that is not yet staged or deployed. It stays in this browser, since it may hold anything. */
export interface Kept extends Draft {
  /** The job's newest revision when the work began, or 0. */
  latest: number;
}

const key = (job = "") => `draft:${job}`;

export const keptDraft = (job?: string): Kept | null => JSON.parse(localStorage.getItem(key(job)) ?? "null");
export const keepDraft = (draft: Kept) => localStorage.setItem(key(draft.job), JSON.stringify(draft));
export const dropDraft = (job?: string) => localStorage.removeItem(key(job));

export function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
