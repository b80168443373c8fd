import { useEffect, useState } from "preact/hooks";
import { stream } from "../../api/client";
import type { Draft } from "../../api/types";
import { read, write } from "../document";
import type { Item } from "./items";

/** Until its output is ready, a job is traced with one that needs no options. */
const printing = (draft: Draft) => ({ ...draft, text: write(draft.text, { ...read(draft.text).data, output: "print" }) });

export function useTrace(draft: Draft, outputUnready: boolean) {
  const [limit, setLimit] = useState(5);
  const [asked, ask] = useState<{ draft: Draft; limit: number; outputUnready: boolean }>();
  const [items, setItems] = useState<Item[]>([]);

  useEffect(() => {
    setItems([]);
    if (!asked) return;
    const stop = new AbortController();
    const add = (item: Item) => stop.signal.aborted || setItems((earlier) => [...earlier, item]);
    const request = { ...(asked.outputUnready ? printing(asked.draft) : asked.draft), limit: asked.limit };
    const follow = async () => {
      for await (const item of stream<Item>("trace", request, stop.signal)) add(item);
    };
    follow().catch((error: Error) => add({ error: error.message }));
    return () => stop.abort();
  }, [asked]);

  const last = items.at(-1);
  return {
    items,
    limit,
    open: !!asked,
    withoutOutput: asked?.outputUnready,
    running: !last?.summary && !last?.error,
    summary: last?.summary,
    error: last?.error,
    /** The job has been edited since. */
    stale: JSON.stringify(asked?.draft) !== JSON.stringify(draft),
    start: () => ask({ draft, limit, outputUnready }),
    close: () => ask(undefined),
    setLimit(next: number) {
      setLimit(next);
      ask({ draft, limit: next, outputUnready });
    },
  };
}

export type Trace = ReturnType<typeof useTrace>;
