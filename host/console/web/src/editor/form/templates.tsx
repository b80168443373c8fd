import type { FieldTemplateProps, ObjectFieldTemplateProps } from "@rjsf/utils";
import { useContext, useRef, useState } from "preact/hooks";
import { sentence } from "../../format";
import { Icon } from "../../ui/Icon";
import { Surroundings, optionOf, problemsIn } from "./context";
import { common, groupsOf } from "./groups";
import { Prose } from "./Prose";
import { sourceOf } from "./shape";

export function FieldTemplate({ id, label, required, schema, uiSchema, fieldPathId, children }: FieldTemplateProps) {
  const around = useContext(Surroundings);
  if (fieldPathId.path.length === 0 || uiSchema?.["ui:options"]?.bare) return <>{children}</>;
  // A problem shows once, at the innermost field that has a label.
  const option = optionOf(id);
  const inner = Object.keys(schema.properties ?? {}).flatMap((name) => problemsIn(around, `${option}.${name}`));
  const inContainer = uiSchema?.["ui:field"] === "list" || uiSchema?.["ui:field"] === "choice";
  const problems = problemsIn(around, option).filter(
    (problem) =>
      !inner.includes(problem) && !(inContainer && /\.\d+\.\D/.test(problem.path.slice(problem.path.lastIndexOf(option)))),
  );
  return (
    <div class={`field ${problems.length > 0 ? "invalid" : ""}`} data-option={option}>
      <label for={id}>
        {label}
        {required && (
          <span class="ink bad" title="Required">
            {" "}
            *
          </span>
        )}
      </label>
      <div>
        {children}
        <div id={`${id}:note`}>
          {problems.map((problem) => (
            <small class="ink bad" role="alert">
              {sentence(problem.message.replace(`${label}: `, ""))}
            </small>
          ))}
          <small class="muted">
            <Prose text={sourceOf(uiSchema).description} />
          </small>
        </div>
      </div>
    </div>
  );
}

type Option = ObjectFieldTemplateProps["properties"][number];

function Group({ title, options, matters }: { title: string; options: Option[]; matters: (name: string) => boolean }) {
  const [all, setAll] = useState(false);
  // A field does not vanish while it is being emptied.
  const seen = useRef(new Set<string>()).current;
  for (const { name } of options) if (!title || matters(name)) seen.add(name);
  const more = options.filter(({ name }) => !seen.has(name));
  return (
    <section class="group">
      {title && (
        <header class="row">
          <h3 class="grow">{title}</h3>
          {more.length > 0 && (
            <button class="link" aria-expanded={all} title={more.map(({ name }) => name).join(", ")} onClick={() => setAll(!all)}>
              {all ? "Fewer" : `${more.length} more`} <Icon name={all ? "up" : "down"} />
            </button>
          )}
        </header>
      )}
      {options.map(({ name, content }) => (all || seen.has(name)) && content)}
    </section>
  );
}

export function ObjectFieldTemplate({ properties, schema, formData, fieldPathId }: ObjectFieldTemplateProps) {
  const around = useContext(Surroundings);
  if (fieldPathId.path.length > 0) return <div class="nested">{properties.map(({ content }) => content)}</div>;
  const matters = (name: string) =>
    common.has(name) ||
    !!schema.required?.includes(name) ||
    formData?.[name] !== undefined ||
    problemsIn(around, name).length > 0 ||
    (name === "preprocessors" && around.step.role !== "input");
  return (
    <>
      {groupsOf(around.step.role, properties).map((group) => (
        <Group key={group.title} {...group} matters={matters} />
      ))}
    </>
  );
}
