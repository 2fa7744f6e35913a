import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { sumOf } from "../../../common/figures.ts";
import { formatPercent, formatWatts } from "../../../common/text/format.ts";
import type { Axis, Plot } from "../../../toolkit/report/plot/model.ts";
import { Curve } from "./curve.ts";
import { totalMemory } from "./figures.ts";

interface PlotSpec {
  title: string;
  y: Axis;
  read(snapshot: Snapshot): number | undefined;
}

function meanOf<Item>(items: readonly Item[], read: (item: Item) => number | undefined): number | undefined {
  const sum = sumOf(items, read);
  return sum === undefined ? undefined : sum / items.filter((item) => read(item) !== undefined).length;
}

const SHARE: Axis = { format: formatPercent, reach: 1 };

const PLOTS: readonly PlotSpec[] = [
  {
    title: "Utilization, mean of the devices",
    y: SHARE,
    read: ({ devices }) => meanOf(devices, (device) => device.utilization),
  },
  {
    title: "Tensor lane, mean of the devices",
    y: SHARE,
    read: ({ devices }) => meanOf(devices, (device) => device.lanes?.tensor),
  },
  {
    title: "Power of all devices",
    y: { format: formatWatts },
    read: ({ devices }) => sumOf(devices, (device) => device.powerWatts),
  },
  { title: "Memory of all devices", y: { scale: "bytes" }, read: totalMemory },
  {
    title: "Throughput of all engines",
    y: { label: "tokens/s" },
    read: ({ engines }) => sumOf(engines, ({ rates }) => rates.generatedTokensPerSecond),
  },
  { title: "Host CPU", y: SHARE, read: ({ host }) => host.cpuUtilization },
];

/** The lines that one recording gives, one for each plot. */
export class Curves {
  readonly lines = PLOTS.map(({ read }) => ({ read, curve: new Curve() }));

  add(snapshot: Snapshot, seconds: number, followsGap: boolean): void {
    for (const { read, curve } of this.lines) curve.add(seconds, read(snapshot), followsGap);
  }
}

export function plotsOf(recordings: readonly { name: string; curves: Curves }[]): Plot[] {
  return PLOTS.map(({ title, y }, index) => ({
    kind: "time-series",
    title,
    x: { label: "time from the start", scale: "seconds" },
    y,
    series: recordings.map(({ name, curves }) => ({ name, points: curves.lines[index]?.curve.points() ?? [] })),
  }));
}
