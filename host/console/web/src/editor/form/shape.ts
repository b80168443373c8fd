// A job's schema allows several spellings of most options. A form shows one control for
// each, so this gives the form library a plain schema, and names the field for the rest.
import type { RJSFSchema, UiSchema } from "@rjsf/utils";
import { fieldsOf, isFields, isScalar, listOf, same, type Data } from "../data";
import type { Schema } from "../schema";

export interface Shape {
  schema: RJSFSchema;
  ui: UiSchema;
}

/** The option's own schema, with its default, which the library would write into the job. */
export const sourceOf = (ui?: UiSchema) => (ui?.["ui:options"]?.source ?? {}) as Schema;

export const typesOf = (schema: Schema) => [schema.type ?? []].flat();

export const itemsOf = (list: Schema) => (list.anyOf?.[1] ?? list).items ?? {};

function isList({ type, anyOf }: Schema) {
  return type === "array" || (anyOf?.length === 2 && same(anyOf[0] as Data, anyOf[1].items as Data));
}

/** A choice is a bare name, or a map of one name to its options. */
const isChoice = ({ anyOf }: Schema) => anyOf?.length === 2 && !!anyOf[0].enum && !!anyOf[1].properties;

function fieldFor(source: Schema, data: Data) {
  const [type] = typesOf(source);
  if (isList(source)) return "list";
  if (isChoice(source)) return Array.isArray(data) ? "yaml" : "choice";
  if (type === "object") return data != null && !isFields(data) ? "yaml" : source.properties ? "object" : "map";
  return type && isScalar(data) ? "scalar" : "yaml";
}

export function shapeOf(source: Schema, data: Data): Shape {
  const field = fieldFor(source, data);
  const ui: UiSchema = { "ui:options": { source } };
  if (field === "scalar") return { schema: { type: "string" }, ui };
  if (field !== "object") return { schema: { type: "string" }, ui: { ...ui, "ui:field": field } };

  const given = fieldsOf(data);
  const properties: Record<string, RJSFSchema> = {};
  for (const [name, option] of Object.entries(source.properties!)) {
    if (option["x-alias-of"] && given[name] === undefined) continue;
    ({ schema: properties[name], ui: ui[name] } = shapeOf(option, given[name]));
  }
  return { schema: { type: "object", properties, required: source.required }, ui };
}

/** The paths of the fields inside a value that have a label of their own. */
export function labelsIn(source: Schema, data: Data): string[] {
  const under = (step: string | number, inner: Schema, value: Data) => labelsIn(inner, value).map((path) => `${step}.${path}`);
  switch (fieldFor(source, data)) {
    case "object":
      return Object.keys(source.properties!);
    case "list":
      return listOf(data).flatMap((item, i) => under(i, itemsOf(source), item));
    case "choice":
      return Object.entries(fieldsOf(data)).flatMap(([name, options]) =>
        under(name, source.anyOf![1].properties![name] ?? {}, options),
      );
    default:
      return [];
  }
}
