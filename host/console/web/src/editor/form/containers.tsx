// Fields that hold others: lists, maps and choices.
import type { FieldProps } from "@rjsf/utils";
import { useRef, useState } from "preact/hooks";
import { IconButton } from "../../ui/Icon";
import { fieldsOf, isScalar, listOf, moved, setIn, type Data } from "../data";
import type { Schema } from "../schema";
import { itemsOf, shapeOf, sourceOf } from "./shape";

interface InnerProps {
  parent: FieldProps;
  step: string | number;
  source: Schema;
  hint?: string;
  data: Data;
  onData: (data: Data) => void;
}

/** Hands changes up whole, since the job may spell the container in a shorter way than the path does. */
function Inner({ parent, step, source, hint, data, onData }: InnerProps) {
  const { SchemaField } = parent.registry.fields;
  const { schema, ui } = shapeOf(source, data);
  const path = [...parent.fieldPathId.path, step];
  // The library does not render a field again for a new function, so it keeps the first.
  const latest = useRef(onData);
  latest.current = onData;
  const { registry, onBlur, onFocus } = parent;
  return (
    <div class="fill">
      <SchemaField
        {...{ registry, onBlur, onFocus, schema }}
        name={`${parent.name} ${typeof step === "number" ? step + 1 : step || "value"}`}
        uiSchema={{ ...ui, "ui:options": { source, bare: true, placeholder: hint } }}
        fieldPathId={{ $id: `${parent.fieldPathId.$id}.${step}`, path }}
        formData={data}
        onChange={(value, at) => latest.current(setIn(data, at.slice(path.length), value))}
      />
    </div>
  );
}

const setter = (props: FieldProps) => (data: Data) => props.onChange(data, props.fieldPathId.path);

/** The last row is blank, and filling it in adds an item. */
export function ListField(props: FieldProps) {
  const items = listOf(props.formData);
  const source = itemsOf(sourceOf(props.uiSchema));
  const blank = items.length > 0 ? "Add another…" : undefined;
  const set = (list: Data[]) => setter(props)(list.length > 0 ? list : undefined);
  // An emptied row in the middle stays, or the next would slide under the cursor.
  const change = (i: number, item: Data) =>
    set(setIn(items, [i], item ?? (i < items.length - 1 && source.type ? "" : undefined)) as Data[]);
  return (
    <div class="rows">
      {[...items, undefined].map((item, i) => (
        <div class="item" key={i}>
          <Inner
            parent={props}
            step={i}
            source={source}
            hint={i === items.length ? blank : undefined}
            data={item}
            onData={(data) => change(i, data)}
          />
          {i > 0 && i < items.length && !source.type && (
            <IconButton icon="up" label="Move up" onClick={() => set(moved(items, i, i - 1))} />
          )}
          {i < items.length && (
            <IconButton icon="close" label={`Remove ${props.name} ${i + 1}`} onClick={() => set(items.toSpliced(i, 1))} />
          )}
        </div>
      ))}
    </div>
  );
}

/** A key is taken when it is left, since on the way it may equal another. */
function KeyInput({ id, label, value, onKey }: { id: string; label: string; value: string; onKey: (key: string) => void }) {
  const [typed, setTyped] = useState<string>();
  const take = () => {
    if (typed !== undefined) onKey(typed);
    setTyped(undefined);
  };
  return (
    <input
      id={id}
      aria-label={label}
      placeholder="name"
      spellcheck={false}
      autocomplete="off"
      value={typed ?? value}
      onInput={(e) => setTyped(e.currentTarget.value)}
      onBlur={take}
    />
  );
}

const anyScalar: Schema = { type: ["string", "number", "boolean"] };

export function MapField(props: FieldProps) {
  const entries = Object.entries(fieldsOf(props.formData));
  const { additionalProperties: values } = sourceOf(props.uiSchema);
  const sourceFor = (value: Data) =>
    typeof values === "object" && Object.keys(values).length > 0 ? values : isScalar(value) ? anyScalar : {};
  const splice = (i: number, ...entry: [string, Data][]) => setter(props)(Object.fromEntries(entries.toSpliced(i, 1, ...entry)));
  return (
    <div class="rows">
      {[...entries, ["", ""] as [string, Data]].map(([key, value], i) => (
        <div class="item" key={i}>
          <KeyInput
            id={`${props.fieldPathId.$id}:key.${i}`}
            label={`${props.name} name ${i + 1}`}
            value={key}
            onKey={(typed) => !typed || entries.some(([other]) => other === typed) || splice(i, [typed, value])}
          />
          <Inner
            parent={props}
            step={key}
            source={sourceFor(value)}
            hint="value"
            data={value}
            onData={(data) => splice(i, [key, data ?? ""])}
          />
          {i < entries.length && <IconButton icon="close" label={`Remove ${key}`} onClick={() => splice(i)} />}
        </div>
      ))}
    </div>
  );
}

export function ChoiceField(props: FieldProps) {
  const [{ enum: bare }, { properties: withOptions }] = sourceOf(props.uiSchema).anyOf! as Required<Schema>[];
  const data: Data = props.formData;
  const [name, options] = isScalar(data) ? [String(data ?? ""), undefined] : (Object.entries(fieldsOf(data))[0] ?? [""]);
  const source = withOptions[name];
  const spell = (choice: string, given: Data) => {
    const none = given === undefined || JSON.stringify(given) === "{}";
    setter(props)(
      !choice
        ? undefined
        : none && bare.includes(choice)
          ? choice
          : { [choice]: given ?? (withOptions[choice].properties ? {} : "") },
    );
  };
  return (
    <div class="rows">
      <select
        id={props.fieldPathId.$id}
        aria-label={props.name}
        class={name ? "" : "muted"}
        value={name}
        onChange={(e) => spell(e.currentTarget.value, undefined)}
      >
        <option value="">{name ? "None" : (props.uiSchema?.["ui:options"]?.placeholder ?? "Not set")}</option>
        {[...new Set([...bare.map(String), ...Object.keys(withOptions), name])].map(
          (choice) => choice && <option key={choice}>{choice}</option>,
        )}
      </select>
      {source && JSON.stringify(source.properties) !== "{}" && (
        <Inner parent={props} step={name} source={source} data={options} onData={(given) => spell(name, given)} />
      )}
    </div>
  );
}
