import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import type { Activity, Measure } from "../api/types";
import { useWindowEvent } from "../route";

export interface Series {
  measure: Measure;
  label: string;
  /** The name of a colour in theme.css. */
  colour: string;
}

interface Props {
  activity: Activity;
  /** They are stacked, the first at the bottom. */
  series: Series[];
  format: (n: number) => string;
  onPoint: (index?: number) => void;
}

const height = 124;
const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();

/** Room for the outer halves of the first and the last bar. */
const withRoom = (first: number, last: number): [number, number] => [first - (last - first) / 100, last + (last - first) / 100];

function options({ series, format, onPoint }: Props, width: number): uPlot.Options {
  const style = getComputedStyle(document.body);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const axis = { stroke: colour("muted"), font: `11px ${style.fontFamily}`, ticks: { show: false }, gap: 4 };
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const label = (at: number, step: number) =>
    new Date(at * 1000).toLocaleString(undefined, step < 86400 ? clock : { month: "short", day: "numeric" });
  return {
    width,
    height,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    scales: {
      x: { range: (_, first, last) => withRoom(first, last) },
      y: { range: (_, __, max) => [0, Math.max(max * 1.05, 2)] },
    },
    axes: [
      {
        ...axis,
        size: 22,
        space: 70,
        grid: { show: false },
        values: (_, times, __, ___, step) => times.map((at) => label(at, step)),
      },
      {
        ...axis,
        size: 52,
        space: 28,
        incrs: wholeSteps,
        grid: { stroke: colour("line"), width: 1 },
        values: (plot, all) => (Array.from(plot.data[1]).some(Boolean) ? all.map(format) : []),
      },
    ],
    series: [
      {},
      ...series
        .toReversed()
        .map((s) => ({ fill: colour(s.colour), width: 0, points: { show: false }, paths: uPlot.paths.bars!({ size: [0.75] }) })),
    ],
    hooks: { setCursor: [(plot) => onPoint(plot.cursor.idx ?? undefined)] },
  };
}

/** The highest sum comes first, and the lower ones are drawn over it. */
function stacked({ activity: { points }, series }: Props): uPlot.AlignedData {
  const sums = series.map((_, i) =>
    points.map((point) => series.slice(0, i + 1).reduce((sum, s) => sum + (point[s.measure] ?? 0), 0)),
  );
  return [points.map((point) => point.at), ...sums.reverse()];
}

export function Chart(props: Props) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  useWindowEvent("theme");
  useLayoutEffect(() => {
    const element = box.current!;
    const made = (plot.current = new uPlot(options(props, element.clientWidth), stacked(props), element));
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [document.documentElement.dataset.theme]);
  useEffect(() => plot.current?.setData(stacked(props)), [props.activity]);
  return <div class="chart" ref={box} role="img" aria-label={`A graph of ${props.series.map((s) => s.label).join(", ")}`} />;
}
