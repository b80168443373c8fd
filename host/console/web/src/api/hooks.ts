import { useEffect, useState } from "preact/hooks";
import { get } from "./client";

export interface Loaded<T> {
  data?: T;
  error?: Error;
}

const changed = "changed";

/** Reads a path: once, or again at a gap while the page is in view, after each action, and when the version changes. */
export function useGet<T>(path: string | undefined, everyMs?: number, version?: string): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({});
  useEffect(() => {
    if (path === undefined) return;
    let timer = 0;
    let latest = new AbortController();
    const load = async () => {
      clearTimeout(timer);
      latest.abort();
      const { signal } = (latest = new AbortController());
      try {
        setState({ data: await get<T>(path, signal) });
      } catch (error) {
        if (!signal.aborted) setState((old) => ({ data: old.data, error: error as Error }));
      }
      if (everyMs && !signal.aborted && !document.hidden) timer = setTimeout(load, everyMs);
    };
    const mounted = new AbortController();
    if (everyMs) for (const event of [changed, "visibilitychange"]) document.addEventListener(event, load, mounted);
    void load();
    return () => {
      mounted.abort();
      latest.abort();
      clearTimeout(timer);
    };
  }, [path, everyMs, version]);
  return state;
}

/** Asks once typing has paused. Until the answer comes, the one before it stays. */
export function useAsk<T>(key: string | undefined, ask: (signal: AbortSignal) => Promise<T>): Loaded<T> & { waiting: boolean } {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  useEffect(() => {
    if (key === undefined) return;
    const stop = new AbortController();
    const settle = (loaded: Loaded<T>) => stop.signal.aborted || setState({ ...loaded, key });
    const timer = setTimeout(
      () =>
        ask(stop.signal).then(
          (data) => settle({ data }),
          (error) => settle({ error }),
        ),
      250,
    );
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [key]);
  return { ...state, waiting: state.key !== key };
}

/** Runs what a button does, and keeps what it says of the result. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; done?: string | void; error?: Error }>({});
  const run = async (action: () => Promise<string | void>) => {
    setState({ busy: true });
    try {
      setState({ done: await action() });
    } catch (error) {
      setState({ error: error as Error });
    }
    document.dispatchEvent(new Event(changed));
  };
  return { ...state, run, clear: () => setState({}) };
}

export type Action = ReturnType<typeof useAction>;
