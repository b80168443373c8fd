import { unifiedMergeView } from "@codemirror/merge";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Revision } from "../api/types";
import { yamlView } from "../ui/code";

/** Two revisions can differ in their --set values alone. */
const shown = ({ text, set = {} }: Revision) =>
  Object.entries(set)
    .map(([name, value]) => `# --set ${name}=${value}\n`)
    .join("") + text;

export function Diff({ before, after }: { before: Revision; after: Revision }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const extensions = [
      yamlView("Changes"),
      EditorView.editable.of(false),
      unifiedMergeView({ original: shown(before), mergeControls: false }),
    ];
    const view = new EditorView({ parent: box.current!, doc: shown(after), extensions });
    return () => view.destroy();
  }, [before, after]);
  return <div class="code" ref={box} />;
}
