import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { EditorView, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** What every view of a job's text has. Its colours are in editor.css. */
export const yamlView = (label: string) => [
  EditorView.cspNonce.of(document.querySelector<HTMLElement>("meta[name=style-nonce]")?.nonce ?? ""),
  EditorView.contentAttributes.of({ "aria-label": label }),
  lineNumbers(),
  yaml(),
  syntaxHighlighting(classHighlighter),
];
