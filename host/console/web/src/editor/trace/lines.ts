/** One line of an event, laid out. */
export interface Line {
  depth: number;
  /** The field's path, as a job writes it. */
  path: string;
  name: string;
  value: string;
}

const tokens = /"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\]]|[^{}[\],:"\s]+/gs;

function member(parent: string, quoted: string) {
  const name = quoted.slice(1, -1);
  return /^[^.[\]"\\\s]+$/.test(name) ? (parent ? `${parent}.${name}` : name) : `${parent}[${quoted}]`;
}

/** Works on the text, since parsing would round long numbers and reorder keys. */
export function linesOf(json: string): Line[] {
  const lines: Line[] = [];
  const open: { path: string; index?: number }[] = [];
  let name = "";
  for (const [token] of json.matchAll(tokens)) {
    const parent = open.at(-1);
    if (token === "}" || token === "]") {
      open.pop();
      lines.push({ depth: open.length, path: parent?.path ?? "", name: "", value: token });
    } else if (parent && parent.index === undefined && !name) {
      name = token;
    } else {
      const path = !parent ? "" : name ? member(parent.path, name) : `${parent.path}[${parent.index!++}]`;
      lines.push({ depth: open.length, path, name: name.slice(1, -1), value: token });
      if (token === "{" || token === "[") open.push({ path, index: token === "[" ? 0 : undefined });
      name = "";
    }
  }
  return lines;
}
