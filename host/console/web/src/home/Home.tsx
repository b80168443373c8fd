import { Graphs } from "../activity/Graphs";
import { useGet } from "../api/hooks";
import type { Status, Worker } from "../api/types";
import { count } from "../format";
import { links, useTitle } from "../route";
import { Icon } from "../ui/Icon";
import { Trouble } from "../ui/Notice";
import { Jobs, needsAttention } from "./Jobs";
import { Workers } from "./Workers";

export function Home() {
  useTitle("Overview");
  const jobs = useGet<Status[]>("jobs", 2000);
  const workers = useGet<Worker[]>("workers", 2000);
  const troubled = jobs.data?.filter(needsAttention).length ?? 0;
  return (
    <main class="page">
      <header class="row">
        <div class="grow">
          <h1>Overview</h1>
          <p class="muted">
            {jobs.data && workers.data
              ? `${count(jobs.data.length, "job")} on ${count(workers.data.length, "worker")}`
              : "Loading…"}
            {troubled > 0 && <span class="ink bad"> · {troubled} in need of attention</span>}
          </p>
        </div>
        <a class="button primary" href={links.newJob}>
          <Icon name="add" /> New job
        </a>
      </header>
      <Trouble error={jobs.error ?? workers.error} />
      <Graphs path="activity" />
      {jobs.data && <Jobs jobs={jobs.data} />}
      {workers.data && <Workers workers={workers.data} />}
    </main>
  );
}
