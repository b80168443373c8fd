import type { FieldTemplateProps, ObjectFieldTemplateProps, UiSchema } from "@rjsf/utils";
import { useContext, useRef, useState } from "preact/hooks";
import { sentence } from "../../format";
import { Icon } from "../../ui/Icon";
import { Surroundings, optionOf, problemsIn } from "./context";
import { common, groupsOf } from "./groups";
import { Prose } from "./Prose";
import { labelsIn, sourceOf } from "./shape";

const firstControl = (id: string, ui?: UiSchema) => id + ({ list: ".0", map: ":key.0" }[String(ui?.["ui:field"])] ?? "");

export function FieldTemplate({ id, label, required, formData, uiSchema, fieldPathId, children }: FieldTemplateProps) {
  const around = useContext(Surroundings);
  if (fieldPathId.path.length === 0 || uiSchema?.["ui:options"]?.bare) return <>{children}</>;
  // A problem shows once, at the innermost field that has a label.
  const option = optionOf(id);
  const inner = labelsIn(sourceOf(uiSchema), formData).flatMap((path) => problemsIn(around, `${option}.${path}`));
  const problems = problemsIn(around, option).filter((problem) => !inner.includes(problem));
  return (
    <div class={`field ${problems.length > 0 ? "invalid" : ""}`} data-option={option}>
      <label for={firstControl(id, uiSchema)}>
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
              {sentence(problem.message.replace(/^[\w-]+: /, ""))}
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

interface GroupProps {
  title: string;
  options: Option[];
  whole: boolean;
  matters: (name: string) => boolean;
}

function Group({ title, options, whole, matters }: GroupProps) {
  const [all, setAll] = useState(false);
  // A field does not vanish while it is being emptied.
  const seen = useRef(new Set<string>()).current;
  for (const { name } of options) if (whole || matters(name)) seen.add(name);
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
