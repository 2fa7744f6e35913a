// What it takes to open each dashboard, on its default hour, when Prometheus holds 200 nodes.

import { cpuSeconds } from "../support/cost.ts";
import { BOARDS, openDashboard } from "../support/dashboards.ts";
import { writeDemoFleet } from "../support/demo-fleet.ts";
import { startPrometheusWithHistory } from "../support/history.ts";
import { table, verdicts } from "./harness.ts";

const NODES = 200;
const HOUR = 3600;

export async function run(): Promise<void> {
  const prometheus = await startPrometheusWithHistory();
  const { series, end } = await writeDemoFleet(prometheus, NODES, HOUR + 300);
  console.log(`${NODES} nodes of 8 devices, ${series} series, scraped every 15 s. The queries run one at a time.\n`);
  const targets: [string, number, number][] = [];
  const slowest = [];
  for (const name of Object.keys(BOARDS)) {
    const cpuBefore = cpuSeconds(prometheus.pid);
    const panels = await openDashboard(prometheus, name, end, HOUR, name === "node" ? { instance: "node-0" } : {});
    const sum = (figure: string) => panels.reduce((total, panel) => total + panel[figure], 0);
    const lines = panels.filter(({ type }) => type === "timeseries").map((panel) => panel.series);
    targets.push(
      [`${name}: series`, sum("series"), 2000],
      [`${name}: lines in one panel`, Math.max(...lines), 20],
      [`${name}: seconds`, sum("seconds"), 5],
      [`${name}: Prometheus's CPU seconds`, cpuSeconds(prometheus.pid) - cpuBefore, 5],
    );
    slowest.push(...panels.map((panel) => [`${name}: ${panel.title}`, panel.seconds, panel.series]));
  }
  console.log(verdicts(targets));
  console.log(table([["Slowest panels", "Seconds", "Series"], ...slowest.sort((a, b) => b[1] - a[1]).slice(0, 20)]));
  await prometheus.stop("SIGKILL");
}
