import { useEffect, useState } from "preact/hooks";

export const links = {
  home: "#/",
  newJob: "#/new",
  job: (name: string, ...rest: string[]) => ["#/jobs", ...[name, ...rest].map(encodeURIComponent)].join("/"),
  edit: (name: string) => `#/edit/${encodeURIComponent(name)}`,
};

export const go = (link: string) => location.assign(link);

/** Renders again at each of a window's events. */
export function useWindowEvent(event: string) {
  const [, render] = useState({});
  useEffect(() => {
    const listener = () => render({});
    addEventListener(event, listener);
    return () => removeEventListener(event, listener);
  }, [event]);
}

export function useRoute(): string[] {
  useWindowEvent("hashchange");
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

export function useTitle(title: string) {
  useEffect(() => void (document.title = `${title} · Bucketline`), [title]);
}
