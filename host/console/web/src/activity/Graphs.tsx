import { useState } from "preact/hooks";
import { useGet } from "../api/hooks";
import type { Activity, Work } from "../api/types";
import { bytes, compact, count, dateTime, number } from "../format";
import { Chart, type Series } from "./Chart";

const spans = { hour: "Last hour", day: "24 hours", month: "30 days" };

interface Graph {
  title: string;
  series: Series[];
  exact: (n: number) => string;
  brief: (n: number) => string;
  detail: (work: Work) => string;
}

const graphs: Graph[] = [
  {
    title: "Events written",
    series: [{ measure: "written", label: "events written", colour: "accent" }],
    exact: number,
    brief: compact,
    detail: (work) => `${count(work["events-in"] ?? 0, "event")} read`,
  },
  {
    title: "Bytes read",
    series: [{ measure: "bytes", label: "bytes read", colour: "info" }],
    exact: bytes,
    brief: bytes,
    detail: (work) => `from ${count(work.objects ?? 0, "object")}`,
  },
  {
    title: "Failures",
    series: [
      { measure: "failed-objects", label: "failed objects", colour: "bad" },
      { measure: "stopped-runs", label: "stopped runs", colour: "bad" },
      { measure: "rejected", label: "rejected events", colour: "warn" },
    ],
    exact: number,
    brief: compact,
    detail: (work) =>
      `${count(work["failed-objects"] ?? 0, "object")} · ${count(work["stopped-runs"] ?? 0, "run")} · ${count(work.rejected ?? 0, "rejected event")}`,
  },
];

/** Shows the total, or the step under the pointer. */
function Card({ graph, activity }: { graph: Graph; activity?: Activity }) {
  const [index, setIndex] = useState<number>();
  const point = index === undefined ? undefined : activity?.points[index];
  const work = point ?? activity?.total ?? {};
  return (
    <div class="card graph">
      <div class="row muted">
        <h3 class="grow">{graph.title}</h3>
        {point && <small>{dateTime(point.at * 1000)}</small>}
      </div>
      <strong>{activity ? graph.exact(graph.series.reduce((sum, s) => sum + (work[s.measure] ?? 0), 0)) : "–"}</strong>
      <small class="muted">{graph.detail(work)}</small>
      {activity ? (
        <Chart activity={activity} series={graph.series} format={graph.brief} onPoint={setIndex} />
      ) : (
        <div class="chart" />
      )}
    </div>
  );
}

export function Graphs({ path }: { path: string }) {
  const [span, setSpan] = useState("hour");
  const { data } = useGet<Activity>(`${path}?span=${span}`, 2000);
  return (
    <section class="stack">
      <div class="row">
        <h2 class="grow">Activity</h2>
        <div class="segments" role="group" aria-label="Time span">
          {Object.entries(spans).map(([value, label]) => (
            <button aria-pressed={span === value} onClick={() => setSpan(value)}>
              {label}
            </button>
          ))}
        </div>
      </div>
      <div class="graphs">
        {graphs.map((graph) => (
          <Card graph={graph} activity={data} />
        ))}
      </div>
    </section>
  );
}
