import type { FieldProps } from "@rjsf/utils";
import { useContext, useState } from "preact/hooks";
import { parse, stringify } from "yaml";
import { isScalar, type Data } from "../data";
import type { Schema } from "../schema";
import { Surroundings, optionOf } from "./context";
import { SecretInput } from "./SecretInput";
import { sourceOf, typesOf } from "./shape";
import { StoreInput, storeQuestion } from "./StoreInput";

const textOf = (data: Data) => (data == null ? "" : String(data));

/** Text that reads back as it was typed is a number or a boolean, where the option takes one. */
function valueOf(text: string, source: Schema): Data {
  const types = typesOf(source);
  const takes = (...wanted: string[]) => wanted.some((type) => types.includes(type));
  if (takes("boolean") && /^(true|false)$/.test(text)) return text === "true";
  if (takes("integer", "number") && Number.isFinite(Number(text)) && String(Number(text)) === text) return Number(text);
  return text || undefined;
}

function attributesOf({ fieldPathId, uiSchema, name }: FieldProps) {
  const id = fieldPathId.$id;
  const bare = uiSchema?.["ui:options"]?.bare;
  return {
    id,
    "aria-label": bare ? name : undefined,
    "aria-describedby": bare ? undefined : `${id}:note`,
    autocomplete: "off",
    spellcheck: false,
  };
}

export function ScalarField(props: FieldProps) {
  const around = useContext(Surroundings);
  const source = sourceOf(props.uiSchema);
  const value = textOf(props.formData);
  const onText = (text: string) => props.onChange(valueOf(text, source), props.fieldPathId.path);
  const fallback = isScalar(source.default) ? textOf(source.default) : "";
  const attributes = { ...attributesOf(props), value, placeholder: props.uiSchema?.["ui:options"]?.placeholder ?? fallback };

  const choices = source.type === "boolean" ? ["true", "false"] : source.enum?.map(textOf);
  if (choices) {
    return (
      <select {...attributesOf(props)} class={value ? "" : "muted"} value={value} onChange={(e) => onText(e.currentTarget.value)}>
        <option value="">{fallback ? `Default: ${fallback}` : "Not set"}</option>
        {[...new Set([...choices, value])].map((choice) => choice && <option key={choice}>{choice}</option>)}
      </select>
    );
  }
  if (source.format === "secret") return <SecretInput attributes={attributes} names={around.secrets} onText={onText} />;
  const question = storeQuestion(around, optionOf(attributes.id), value);
  if (question) return <StoreInput attributes={attributes} draft={around.draft} question={question} onText={onText} />;
  // An input would drop the line breaks.
  const Control = value.includes("\n") ? "textarea" : "input";
  return <Control {...attributes} onInput={(e: Event) => onText((e.target as HTMLInputElement).value)} />;
}

/** For a value of any shape. It is taken when the field is left, since half of it may not be YAML. */
export function YamlField(props: FieldProps) {
  const [typed, setTyped] = useState<string>();
  const [fault, setFault] = useState("");
  const text = typed ?? (props.formData === undefined ? "" : stringify(props.formData).trimEnd());
  const take = () => {
    try {
      props.onChange(parse(text) ?? undefined, props.fieldPathId.path);
      setTyped(undefined);
      setFault("");
    } catch (error) {
      setFault((error as Error).message);
    }
  };
  return (
    <>
      <textarea
        {...attributesOf(props)}
        rows={text.split("\n").length}
        placeholder="YAML"
        value={text}
        onInput={(e) => setTyped(e.currentTarget.value)}
        onBlur={() => typed === undefined || take()}
      />
      {fault && (
        <small class="ink bad" role="alert">
          {fault}
        </small>
      )}
    </>
  );
}
