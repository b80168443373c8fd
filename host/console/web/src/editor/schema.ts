import type { Data } from "./data";

/** The part of JSON Schema that forms are made from. */
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  format?: string;
  description?: string;
  default?: Data;
  enum?: Data[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  "x-alias-of"?: string;
}

export type Role = "job" | "input" | "action" | "output" | "dead-letter";

/** For each role, the options of each plugin or action. */
export type Catalog = Record<Role, Record<string, Schema>>;

const stepKeys = ["input", "actions", "output", "dead-letter"];

export function catalogOf(job: Schema): Catalog {
  const definitions = job.$defs!;
  // A plugin's options refer to the host's, one level deep.
  const resolve = (option: Schema) => {
    const [, host, name] = option.$ref?.match(/^#\/\$defs\/(host\.\w+)\/properties\/(.*)$/) ?? [];
    return host ? definitions[host].properties![name] : option;
  };
  const plugins = (role: string) =>
    Object.fromEntries(
      Object.entries(definitions)
        .filter(([id]) => id.startsWith(`${role}.`))
        .map(([id, plugin]) => {
          const properties = Object.fromEntries(
            Object.entries(plugin.properties ?? {}).map(([name, option]) => [name, resolve(option)]),
          );
          return [id.slice(role.length + 1), { ...plugin, properties }];
        }),
    );
  const settings = Object.entries(job.properties!).filter(([name]) => !stepKeys.includes(name));
  return {
    job: { job: { type: "object", required: ["name"], properties: Object.fromEntries(settings) } },
    input: plugins("input"),
    action: job.properties!.actions.items!.anyOf!.at(-1)!.properties!,
    output: plugins("output"),
    "dead-letter": plugins("output"),
  };
}
