import { dateTime, fromNow } from "../format";

export const When = ({ at }: { at?: string }) =>
  at ? (
    <time dateTime={at} title={dateTime(at)}>
      {fromNow(at)}
    </time>
  ) : (
    <span class="muted">–</span>
  );
