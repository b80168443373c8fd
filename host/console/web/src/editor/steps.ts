import type { Problem } from "../api/types";
import { fieldsOf, getIn, isScalar, listOf, setIn, type Data, type Fields, type Path } from "./data";
import type { Role } from "./schema";

/** A step is the job's settings, its input, an action or an output. */
export interface Step {
  role: Role;
  path: Path;
  /** The path as a problem has it: "output.1". */
  id: string;
  /** The plugin or the action, or "" while there is none. */
  kind: string;
  options: Fields;
}

function stepAt(job: Fields, role: Role, path: Path): Step {
  const data = getIn(job, path);
  const kind = typeof data === "string" ? data : (Object.keys(fieldsOf(data)).find((name) => name !== "condition") ?? "");
  // An output's condition may stand beside the plugin.
  const { condition, [kind]: options } = fieldsOf(data);
  return {
    role,
    path,
    id: path.join("."),
    kind,
    options: condition === undefined ? fieldsOf(options) : { ...fieldsOf(options), condition },
  };
}

export function stepsOf(job: Fields): Step[] {
  const each = (role: Role, key: string) => listOf(job[key]).map((_, i) => stepAt(job, role, [key, i]));
  return [
    { role: "job", path: [], id: "", kind: "job", options: job },
    stepAt(job, "input", ["input"]),
    ...(Array.isArray(job.actions) ? each("action", "actions") : []),
    ...(Array.isArray(job.output) ? each("output", "output") : [stepAt(job, "output", ["output"])]),
    ...(job["dead-letter"] ? [stepAt(job, "dead-letter", ["dead-letter"])] : []),
  ];
}

/** Where a step's options are, as problems and the API name them: "input.s3". */
export const sectionOf = (step: Step) => (step.role === "job" ? "" : `${step.id}.${step.kind}`);

export function withOptions(job: Fields, step: Step, options: Fields, kind = step.kind): Data {
  if (step.role === "job") return inOrder(options);
  const { condition, ...others } = options;
  const beside = getIn(job, [...step.path, "condition"]) !== undefined && condition !== undefined;
  return setIn(job, step.path, beside ? { condition, [kind]: others } : { [kind]: options });
}

/** Gives the job with one more step, and that step's id. */
export function withStep(job: Fields, role: Role, kind: string): [Data, string] {
  const step = { [kind]: {} };
  if (role === "dead-letter") return [{ ...job, [role]: step }, role];
  const key = role === "action" ? "actions" : "output";
  const list = listOf(job[key]);
  return [inOrder({ ...job, [key]: [...list, step] }), `${key}.${list.length}`];
}

const topKeys = ["name", "description", "tags", "metrics", "context", "input", "actions", "output"];

/** Only new keys go by this order in the text. */
function inOrder(job: Fields): Fields {
  const known = topKeys.filter((key) => job[key] !== undefined).map((key) => [key, job[key]]);
  return { ...Object.fromEntries(known), ...job };
}

/** A missing option has no place in the text, so its problem names the map around it. In a form it has one. */
export function atItsField(problem: Problem): Problem {
  const [, missing] = problem.message.match(/the option "([\w-]+)" is required$/) ?? [];
  return missing ? { ...problem, path: [problem.path, missing].filter(Boolean).join(".") } : problem;
}

/** A problem belongs to the step that its path leads into, and otherwise to the job. */
export const stepWith = (steps: Step[], problem: Problem) =>
  steps.findLast((step) => `${problem.path}.`.startsWith(`${step.id}.`)) ?? steps[0];

const telling = [
  "description",
  "name",
  "url",
  "bucket-name",
  "path",
  "subject",
  "condition",
  "fields",
  "output-fields",
  "pattern",
  "module",
];

/** A few words that tell a step from others of its kind. */
export function gist({ role, options }: Step): string {
  const value = role === "job" ? options.name : (telling.map((name) => options[name]).find(Boolean) ?? Object.values(options)[0]);
  const words = isScalar(value) || Array.isArray(value) ? listOf(value).filter(isScalar) : Object.keys(value as Fields);
  return [words.join(", "), listOf(options["object-names"])[0]].filter(Boolean).join("/");
}
