import { useMemo } from "preact/hooks";
import { useGet } from "../api/hooks";
import type { Revision, Status } from "../api/types";
import { pathOf } from "../job/state";
import { useTitle } from "../route";
import { Trouble } from "../ui/Notice";
import { Editor } from "./Editor";
import { catalogOf, type Schema } from "./schema";

const blankJob = `name: new-job
input:
  s3: {}
output:
  s3: {}
`;

/** Loads what the editor starts from: the staged revision, or else the live one. */
export function EditorPage({ job }: { job?: string }) {
  useTitle(job ? `Edit ${job}` : "New job");
  const schema = useGet<Schema>("schema");
  const secrets = useGet<string[]>("secrets");
  const status = useGet<Status>(job && pathOf(job));
  const number = status.data?.staged ?? status.data?.live;
  const revision = useGet<Revision>(number ? pathOf(job!, `/revisions/${number}`) : undefined);
  const catalog = useMemo(() => schema.data && catalogOf(schema.data), [schema.data]);

  if (!catalog || !secrets.data || (job && !status.data) || (number && !revision.data)) {
    return (
      <main class="page">
        <Trouble error={schema.error ?? secrets.error ?? status.error ?? revision.error} />
      </main>
    );
  }
  const { text: saved = blankJob, set } = revision.data ?? {};
  const text = saved.replace(/\r\n?/g, "\n"); // as CodeMirror has it
  const latest = status.data?.revisions?.at(-1)?.number ?? 0;
  return <Editor catalog={catalog} secrets={secrets.data} stored={{ job, revision: number, text, set, latest }} />;
}
