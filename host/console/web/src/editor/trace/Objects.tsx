import { bytes, count, number } from "../../format";
import { Notice } from "../../ui/Notice";
import type { Group, Item } from "./items";
import { Target } from "./Journey";

const Keys = ({ title, group }: { title: string; group: Group }) => (
  <details>
    <summary>
      <b>{number(group.count)}</b> {title} <small class="muted">{bytes(group.bytes)}</small>
    </summary>
    {group.keys.map((key) => (
      <code>{key}</code>
    ))}
    {group.count > group.keys.length && <small class="muted">and {count(group.count - group.keys.length, "other")}</small>}
  </details>
);

/** Which objects were chosen, why others were not, and how each was decoded. */
export const Objects = ({ items }: { items: Item[] }) => (
  <div class="objects">
    {items.map(({ listing, object, failure }) => (
      <>
        {listing && (
          <div>
            <h3>
              {listing.complete ? "" : "The first "}
              {count(listing.listed, "object")} in <code>{listing.source}</code>
            </h3>
            <Keys title="chosen" group={listing.chosen} />
            {listing.skipped.map((group) => (
              <Keys title={`skipped: ${group.reason}`} group={group} />
            ))}
            {listing.hint && <Notice tone="warn">{listing.hint}</Notice>}
          </div>
        )}
        {object && (
          <div>
            <code>{object.url}</code>
            <small class="muted">{[bytes(object.size), ...object.decoding].join(" → ")}</small>
            {object.skipped && <small class="ink warn">A run would skip it: {object.skipped}</small>}
            {object.copies?.map((destination) => (
              <Target destination={destination} />
            ))}
          </div>
        )}
        {failure && (
          <Notice tone="bad">
            {failure.url}: {failure.reason}
          </Notice>
        )}
      </>
    ))}
  </div>
);
