import { useState } from "preact/hooks";
import { Combobox, type Attributes } from "./Combobox";

/** Takes a secret's name, and writes ${secret|name}. What the job spells otherwise is shown as it is. */
export function SecretInput({
  attributes,
  names,
  onText,
}: {
  attributes: Attributes;
  names: string[];
  onText: (text: string) => void;
}) {
  const [open, setOpen] = useState(false);
  const value = attributes.value.match(/^\$\{secret\|([\w.-]*)\}$/)?.[1] ?? attributes.value;
  const matching = names.filter((name) => name.includes(value));
  return (
    <Combobox
      attributes={{ ...attributes, value, placeholder: "The name of a secret" }}
      suggestions={matching.map((name) => ({ value: name, icon: "key" }))}
      note={
        matching.length > 0
          ? undefined
          : "This worker has no such secret. Set BUCKETLINE_SECRET_NAME, or put a file in the --secrets folder."
      }
      open={open}
      onOpen={setOpen}
      onText={(text) => onText(/^[\w.-]+$/.test(text) ? `\${secret|${text}}` : text)}
    />
  );
}
