import { useState } from "preact/hooks";
import { post } from "../../api/client";
import { useAsk } from "../../api/hooks";
import type { Draft, Listing } from "../../api/types";
import { bytes, dateTime } from "../../format";
import { listOf } from "../data";
import { sectionOf } from "../steps";
import { Combobox, type Attributes, type Suggestion } from "./Combobox";
import type { Around } from "./context";

type Entry = Listing["entries"][number];

/** What to ask the store for a field, and what the field would hold for each entry. */
interface Question {
  request: { section: string; options?: Record<string, string>; prefix?: string; versions?: boolean };
  valueOf: (key: string, entry: Entry) => string | undefined;
}

export function storeQuestion({ step, browsable }: Around, option: string, typed: string): Question | undefined {
  if (!browsable) return undefined;
  const section = sectionOf(step);
  const atURL = (url: string) => ({ url, "bucket-name": "", "version-id": "" });
  switch (`${step.kind} ${option.replace(/\.\d+$/, "")}`) {
    case "s3 bucket-name":
      return { request: { section, options: atURL("s3://"), prefix: typed }, valueOf: (key) => key.slice(0, -1) };
    case "s3 url": {
      const request = /^s3:\/\/+[^/]+\//.test(typed)
        ? { options: atURL(typed) }
        : { options: atURL("s3://"), prefix: typed.slice("s3://".length) };
      return { request: { section, ...request }, valueOf: (_, entry) => entry.url };
    }
    case "s3 version-id": {
      const name = String(listOf(step.options["object-names"])[0] ?? "");
      const named = (key: string, entry: Entry) => key === name || entry.url === step.options.url;
      return {
        request: { section, options: { "version-id": "" }, prefix: name, versions: true },
        valueOf: (key, entry) => (named(key, entry) ? entry.version : undefined),
      };
    }
    case "file path": {
      const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
      return {
        request: { section, options: { path: folder || "." }, prefix: typed.slice(folder.length) },
        valueOf: (key, entry) => (entry.folder ? folder + key : undefined),
      };
    }
    case `${step.kind} object-names`:
      return { request: { section, options: { "version-id": "" }, prefix: typed }, valueOf: (key) => key };
    case `${step.kind} global-prefix`:
      return { request: { section, prefix: typed }, valueOf: (key, entry) => (entry.folder ? key : undefined) };
  }
}

function suggestionsOf({ base, entries }: Listing, question: Question): Suggestion[] {
  return entries.flatMap((entry) => {
    const value = question.valueOf(entry.url.slice(base.length), entry);
    if (!value) return [];
    if (entry.folder) return { value, icon: base === "s3://" ? "bucket" : "folder", folder: value.endsWith("/") };
    return {
      value,
      icon: "file",
      detail: [bytes(entry.size), entry.modified && dateTime(entry.modified)].filter(Boolean).join(" · "),
    };
  });
}

interface Props {
  attributes: Attributes;
  draft: Draft;
  question: Question;
  onText: (text: string) => void;
}

/** Asks the store only while it has the focus, so that a half-typed endpoint is never contacted. */
export function StoreInput({ attributes, draft, question, onText }: Props) {
  const [open, setOpen] = useState(false);
  const request = { ...draft, ...question.request };
  const { data, error, waiting } = useAsk(open ? JSON.stringify(request) : undefined, async (signal) => {
    const listing = await post<Listing>("browse", request, signal);
    return { more: listing.more, found: suggestionsOf(listing, question) };
  });
  const suggestions = (data?.found ?? []).filter(
    ({ value }) => !waiting || (value.startsWith(attributes.value) && value !== attributes.value),
  );
  const note = waiting
    ? "Looking…"
    : (error?.message ??
      (data?.more ? "There are more; type to narrow them." : suggestions.length > 0 ? undefined : "Nothing starts with this."));
  return <Combobox {...{ attributes, suggestions, note, open, onText }} onOpen={setOpen} />;
}
