import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { diff } from "@codemirror/merge";
import { Annotation, Compartment, type Text } from "@codemirror/state";
import { Decoration, EditorView, keymap } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Problem } from "../api/types";
import { yamlView } from "../ui/code";

interface Props {
  name: string;
  text: string;
  /** Undefined while those of this text are not known. */
  problems?: Problem[];
  /** The part that the form shows. */
  marked?: [from: number, to: number];
  onChange: (text: string) => void;
}

const fromForm = Annotation.define<boolean>();
const marking = new Compartment();
const markedLine = Decoration.line({ class: "marked" });

function diagnostic(text: Text, problem: Problem): Diagnostic {
  const line = text.line(Math.min(Math.max(problem.line, 1), text.lines));
  return { from: Math.min(line.from + problem.column - 1, line.to), to: line.to, severity: "error", message: problem.message };
}

function linesOf(text: Text, [from, to]: [number, number]) {
  const [first, last] = [from, to - 1].map((at) => text.lineAt(Math.min(Math.max(at, from), text.length)).number);
  return Decoration.set(Array.from({ length: last - first + 1 }, (_, i) => markedLine.range(text.line(first + i).from)));
}

export function YamlPane(props: Props) {
  const { text, problems, marked } = props;
  const box = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null!);
  const current = useRef(props);
  current.current = props;

  useLayoutEffect(() => {
    const report = EditorView.updateListener.of((update) => {
      if (update.transactions.some((t) => t.docChanged && !t.annotation(fromForm)))
        current.current.onChange(update.state.doc.toString());
    });
    const extensions = [
      yamlView("The job as YAML"),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      lintGutter(),
      marking.of([]),
      report,
    ];
    view.current = new EditorView({ parent: box.current!, doc: text, extensions });
    return () => view.current.destroy();
  }, []);

  // Only what differs is replaced, so that the cursor stays and undo takes back one edit.
  useLayoutEffect(() => {
    const changes = diff(view.current.state.doc.toString(), text).map((c) => ({
      from: c.fromA,
      to: c.toA,
      insert: text.slice(c.fromB, c.toB),
    }));
    if (changes.length > 0) view.current.dispatch({ changes, annotations: fromForm.of(true) });
  }, [text]);

  useEffect(() => {
    const { state } = view.current;
    if (problems)
      view.current.dispatch(
        setDiagnostics(
          state,
          problems.map((problem) => diagnostic(state.doc, problem)),
        ),
      );
  }, [JSON.stringify(problems)]);

  useEffect(() => {
    const { state, hasFocus, scrollDOM } = view.current;
    view.current.dispatch({ effects: marking.reconfigure(marked ? EditorView.decorations.of(linesOf(state.doc, marked)) : []) });
    if (marked && !hasFocus)
      scrollDOM.scrollTop = view.current.lineBlockAt(Math.min(marked[0], state.doc.length)).top - scrollDOM.clientHeight / 4;
  }, [String(marked)]);

  return (
    <section class="card pane" aria-label="YAML">
      <header class="row">
        <h2 class="clamp">{props.name}.yaml</h2>
      </header>
      <div class="code" ref={box} />
    </section>
  );
}
