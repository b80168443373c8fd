/** A schema's description, with what it puts between backticks as code. */
export const Prose = ({ text = "" }: { text?: string }) => (
  <>{text.split("`").map((part, i) => (i % 2 ? <code>{part}</code> : part))}</>
);
