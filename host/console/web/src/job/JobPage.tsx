import { Graphs } from "../activity/Graphs";
import { useAction, useGet } from "../api/hooks";
import type { Page, Status } from "../api/types";
import { compact, dateTime, sentence } from "../format";
import { links, useTitle } from "../route";
import { Notice, Outcome, Trouble } from "../ui/Notice";
import { When } from "../ui/When";
import { Commands } from "./Commands";
import { Failures } from "./Failures";
import { Rejects } from "./Rejects";
import { Revisions } from "./Revisions";
import { Runs } from "./Runs";
import { StateBadge, flow, pathOf, versionOf } from "./state";

function Facts({ job }: { job: Status }) {
  const facts = {
    Flow: flow(job),
    "Live revision": job.live ?? "None",
    "Staged revision": job.staged && <a href={links.job(job.name, "revisions")}>{job.staged}</a>,
    "Latest run": <When at={job["last-run"]?.started} />,
    "Next tick": job.scheduled ? <When at={job["next-tick"]} /> : "On a trigger",
    "Delivered up to": job.mark && dateTime(job.mark),
    "Open triggers": job.triggers,
  };
  return (
    <dl class="card facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Tabs({ job, tab }: { job: Status; tab: string }) {
  const total = (list: string) => useGet<Page<never>>(pathOf(job.name, `/${list}?limit=0`), 30_000, versionOf(job)).data?.total;
  const totals = { runs: 0, failures: total("failures"), rejects: total("rejects"), revisions: job.revisions?.length };
  return (
    <nav class="tabs" aria-label="Job">
      {Object.entries(totals).map(([name, n]) => (
        <a href={links.job(job.name, name)} aria-current={name === tab && "page"}>
          {sentence(name)}{" "}
          {!!n && <span class={`count ${{ failures: "bad", rejects: "warn" }[name] ?? "plain"}`}>{compact(n)}</span>}
        </a>
      ))}
    </nav>
  );
}

export function JobPage({ name, tab = "runs", ledger }: { name: string; tab?: string; ledger?: string }) {
  useTitle(name);
  const { data: job, error } = useGet<Status>(pathOf(name), 1000);
  const action = useAction();
  return (
    <main class="page">
      <header class="row">
        <div class="grow">
          <div class="row">
            <a class="crumb" href={links.home}>
              Jobs
            </a>
            <h1>{name}</h1>
            {job && <StateBadge state={job.state} />}
            {job?.tags?.map((tag) => (
              <span class="tag">{tag}</span>
            ))}
          </div>
          {job?.description && <p class="muted">{job.description}</p>}
        </div>
        {job && <Commands job={job} action={action} />}
      </header>
      <Trouble error={error} />
      <Outcome action={action} />
      {job && (
        <>
          {job.problems?.map((problem) => (
            <Notice tone="bad">{sentence(problem)}</Notice>
          ))}
          <Facts job={job} />
          {job.metrics && <Graphs path={pathOf(name, "/activity")} />}
          <section class="stack">
            <Tabs job={job} tab={tab} />
            {tab === "runs" && <Runs job={job} />}
            {tab === "failures" && <Failures job={job} ledger={ledger} />}
            {tab === "rejects" && <Rejects job={job} />}
            {tab === "revisions" && <Revisions job={job} />}
          </section>
        </>
      )}
    </main>
  );
}
