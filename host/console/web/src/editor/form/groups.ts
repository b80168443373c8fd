import type { Role } from "../schema";

/** The host's options come after the plugin's own, in an order of their own. These begin a group. */
const starts: Partial<Record<Role, Record<string, string>>> = {
  input: {
    mode: "Objects",
    preprocessors: "Decoding",
    "object-name-field": "Facts about the object",
    staging: "Downloads",
    interval: "Schedule",
  },
  output: { "object-name": "Names", "input-field": "Format", "rate-limit": "Delivery" },
};

/** What a long form shows before it is asked for more. */
export const common = new Set(
  "bucket-name endpoint access-key secret-key url object-names include-regex payload-mode interval object-name partition-by".split(
    " ",
  ),
);

export function groupsOf<T extends { name: string }>(role: Role, options: T[]) {
  const titles = starts[role === "dead-letter" ? "output" : role];
  const groups = [{ title: titles ? "Connection" : "", options: [] as T[] }];
  for (const option of options) {
    if (titles?.[option.name]) groups.push({ title: titles[option.name], options: [] });
    groups.at(-1)!.options.push(option);
  }
  // A plugin with few options shows them all, since nothing says which of them matter.
  const whole = (i: number) => i === 0 && (!titles || groups[0].options.length <= 6);
  return groups.map((group, i) => ({ ...group, whole: whole(i) })).filter((group) => group.options.length > 0);
}
