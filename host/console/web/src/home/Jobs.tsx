import { useState } from "preact/hooks";
import type { Status } from "../api/types";
import { sentence } from "../format";
import { Progress, runOutcome } from "../job/run";
import { StateBadge, flow } from "../job/state";
import { links } from "../route";
import { Empty } from "../ui/Notice";
import { Table, type Column } from "../ui/Table";
import { When } from "../ui/When";

export const needsAttention = (job: Status) => job.state === "failing" || job.state === "no worker" || !!job.problems;

function LastRun({ job }: { job: Status }) {
  const last = job["last-run"];
  if (job.running) return <Progress run={job.running[0]} />;
  if (job.problems)
    return (
      <span class="clamp ink bad" title={job.problems[0]}>
        {sentence(job.problems[0])}
      </span>
    );
  if (!last) return <span class="muted">None yet</span>;
  return (
    <>
      <span class={`clamp ${job.state === "failing" ? "ink bad" : ""}`}>{runOutcome(last)}</span>
      <small class="muted">
        <When at={last.started} />
      </small>
    </>
  );
}

const columns: Column<Status>[] = [
  {
    title: "Job",
    kind: "text",
    cell: (job) => (
      <>
        <span class="row">
          <a class="name" href={links.job(job.name)}>
            {job.name}
          </a>
          {job.tags?.map((tag) => (
            <span class="tag">{tag}</span>
          ))}
        </span>
        <small class="muted clamp">{job.description ?? flow(job)}</small>
      </>
    ),
  },
  { title: "State", cell: (job) => <StateBadge state={job.state} /> },
  { title: "Latest run", kind: "text", cell: (job) => <LastRun job={job} /> },
  { title: "Next tick", cell: (job) => <When at={job["next-tick"]} /> },
  {
    title: "Revision",
    kind: "number",
    cell: (job) => [job.live, job.staged && `${job.staged} staged`].filter(Boolean).join(" · "),
  },
];

export function Jobs({ jobs }: { jobs: Status[] }) {
  const [tag, setTag] = useState<string>();
  const [search, setSearch] = useState("");
  const tags = [...new Set(jobs.flatMap((job) => job.tags ?? []))].sort();
  const shown = jobs
    .filter((job) => tag === undefined || job.tags?.includes(tag))
    .filter((job) => `${job.name} ${job.description ?? ""} ${job.state}`.toLowerCase().includes(search.toLowerCase()))
    .sort((a, b) => Number(needsAttention(b)) - Number(needsAttention(a)));
  return (
    <section class="stack">
      <div class="row">
        <h2 class="grow">Jobs</h2>
        {tags.length > 0 && (
          <div class="segments" role="group" aria-label="Tag">
            {[undefined, ...tags].map((each) => (
              <button aria-pressed={tag === each} onClick={() => setTag(each)}>
                {each ?? "All"}
              </button>
            ))}
          </div>
        )}
        {jobs.length > 0 && (
          <input
            type="search"
            aria-label="Find a job"
            placeholder="Find a job"
            onInput={(e) => setSearch(e.currentTarget.value)}
          />
        )}
      </div>
      <div class="card">
        {jobs.length === 0 ? (
          <Empty title="No jobs yet">
            <p>
              Pick a bucket, trace a sample and deploy it. Or run <code>bucketline deploy job.yaml</code>.
            </p>
            <a class="button" href={links.newJob}>
              Create the first job
            </a>
          </Empty>
        ) : shown.length === 0 ? (
          <Empty title="No job matches" />
        ) : (
          <Table label="Jobs" columns={columns} rows={shown} />
        )}
      </div>
    </section>
  );
}
