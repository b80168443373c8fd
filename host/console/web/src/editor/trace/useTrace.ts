import { useEffect, useState } from "preact/hooks";
import { stream } from "../../api/client";
import type { Draft } from "../../api/types";
import type { Item } from "./items";

export function useTrace(draft: Draft) {
  const [limit, setLimit] = useState(5);
  const [asked, ask] = useState<{ draft: Draft; limit: number }>();
  const [items, setItems] = useState<Item[]>([]);

  useEffect(() => {
    setItems([]);
    if (!asked) return;
    const stop = new AbortController();
    const add = (item: Item) => stop.signal.aborted || setItems((earlier) => [...earlier, item]);
    const follow = async () => {
      for await (const item of stream<Item>("trace", { ...asked.draft, limit: asked.limit }, stop.signal)) add(item);
    };
    follow().catch((error: Error) => add({ error: error.message }));
    return () => stop.abort();
  }, [asked]);

  const last = items.at(-1);
  return {
    items,
    limit,
    open: !!asked,
    running: !last?.summary && !last?.error,
    summary: last?.summary,
    error: last?.error,
    /** The job has been edited since. */
    stale: JSON.stringify(asked?.draft) !== JSON.stringify(draft),
    start: () => ask({ draft, limit }),
    close: () => ask(undefined),
    setLimit(next: number) {
      setLimit(next);
      ask({ draft, limit: next });
    },
  };
}

export type Trace = ReturnType<typeof useTrace>;
