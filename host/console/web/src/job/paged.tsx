import { useState } from "preact/hooks";
import { useGet } from "../api/hooks";
import type { Page, Status } from "../api/types";
import { number } from "../format";
import { IconButton } from "../ui/Icon";
import { pathOf, versionOf } from "./state";

const size = 50;

/** Reads a list a page at a time. Its name has a query already. */
export function usePaged<T>(job: Status, list: string) {
  const [offset, setOffset] = useState(0);
  const { data, error } = useGet<Page<T>>(pathOf(job.name, `/${list}&offset=${offset}&limit=${size}`), 30_000, versionOf(job));
  const pager = data && (data.total > size || offset > 0) && (
    <div class="row end muted">
      {number(offset + 1)}–{number(offset + data.items.length)} of {number(data.total)}
      <IconButton icon="left" label="Newer" disabled={offset === 0} onClick={() => setOffset(offset - size)} />
      <IconButton icon="right" label="Older" disabled={offset + size >= data.total} onClick={() => setOffset(offset + size)} />
    </div>
  );
  return { page: data, error, pager };
}
