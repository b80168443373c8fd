import Form from "@rjsf/core/lib/components/Form.js";
import type { ValidatorType } from "@rjsf/utils";
import { useContext } from "preact/hooks";
import { sentence } from "../../format";
import { Notice } from "../../ui/Notice";
import { isFields, same, type Fields } from "../data";
import type { Schema } from "../schema";
import { ChoiceField, ListField, MapField } from "./containers";
import { Surroundings, problemsIn, rootId } from "./context";
import { ScalarField, YamlField } from "./scalars";
import { shapeOf } from "./shape";
import { FieldTemplate, ObjectFieldTemplate } from "./templates";

// The worker checks the job. The library's own validator also needs eval, which the page forbids.
const noValidator: ValidatorType = {
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
  isValid: () => true,
};

const fields = { StringField: ScalarField, list: ListField, map: MapField, choice: ChoiceField, yaml: YamlField };
const templates = { FieldTemplate, ObjectFieldTemplate };
const noDefaults = { emptyObjectFields: "skipDefaults" } as const;

/** Leaves out what has been emptied. */
function tidy(changed: Fields, before: Fields): Fields {
  const options: Fields = JSON.parse(JSON.stringify(changed ?? {}));
  return Object.fromEntries(
    Object.entries(options).filter(([name, value]) => !(isFields(value) && same(value, {})) || same(before[name], {})),
  );
}

export function StepForm({ schema, onChange }: { schema: Schema; onChange: (options: Fields) => void }) {
  const around = useContext(Surroundings);
  const { options } = around.step;
  const shape = shapeOf({ properties: {}, ...schema, type: "object" }, options);
  const placed = Object.keys(shape.schema.properties!).flatMap((name) => problemsIn(around, name));
  const report = (changed: Fields) => same(changed, options) || onChange(changed);
  return (
    <>
      {around.problems.map((problem) => placed.includes(problem) || <Notice tone="bad">{sentence(problem.message)}</Notice>)}
      <Form
        tagName="div"
        idPrefix={rootId}
        idSeparator="."
        schema={shape.schema}
        uiSchema={shape.ui}
        formData={options}
        onChange={({ formData }) => report(tidy(formData, options))}
        fields={fields}
        templates={templates}
        validator={noValidator}
        experimental_defaultFormStateBehavior={noDefaults}
      >
        <></>
      </Form>
    </>
  );
}
