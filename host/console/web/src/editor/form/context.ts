import { createContext } from "preact";
import type { Draft, Problem } from "../../api/types";
import { sectionOf, type Step } from "../steps";

/** What the fields of one step's form know of the job around them. */
export interface Around {
  draft: Draft;
  step: Step;
  secrets: string[];
  /** Those of this step. */
  problems: Problem[];
  /** Whether the step's store can be listed. */
  browsable: boolean;
}

export const Surroundings = createContext<Around>(null!);

/** A field's id is this, a dot and its option's path: "option.batch.mode". */
export const rootId = "option";

export const optionOf = (id: string) => id.slice(rootId.length + 1);

/** The problems at a field or anywhere inside it. */
export function problemsIn({ step, problems }: Around, option: string) {
  const path = [sectionOf(step), option].filter(Boolean).join(".");
  return problems.filter((problem) => `${problem.path}.`.startsWith(`${path}.`));
}
