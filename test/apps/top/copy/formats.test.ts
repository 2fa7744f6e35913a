import { parse } from "csv-parse/sync";
import { expect, it } from "vitest";
import { smSnapshots, viewOf } from "../../../support/top.ts";
import { busyNode } from "../busy-node.ts";

const copied = (keys: string, snapshots = smSnapshots([0.25, 0.75, undefined])) =>
  viewOf(snapshots).press(keys).delivered[0].text;

it("writes Markdown and HTML as the table shows it", () => {
  expect(copied("cm")).toBe(
    "| Source | Series | Now | Mean | Median | Stddev | Min | Max | p95 |\n|---|---|--:|--:|--:|--:|--:|--:|--:|\n| gpu0 | SM | – | 50.0% | 50.0% | 35.4% | 25.0% | 75.0% | 72.5% |\n",
  );
  expect(copied("7h")).toContain(
    "<tr><td>gpu0</td><td>SM</td><td>–</td><td>50.0%</td><td>50.0%</td><td>35.4%</td><td>25.0%</td><td>75.0%</td><td>72.5%</td></tr>",
  );
});

it("writes TSV as numbers with a unit, and nothing for what is absent", () => {
  expect(copied("ct")).toBe(
    "Source\tSeries\tNow\tMean\tMedian\tStddev\tUnit\tMin\tMax\tp95\ngpu0\tSM\t\t50\t50\t35.3553\t%\t25\t75\t72.5\n",
  );
});

it("keeps a name text in every format", () => {
  const snapshots = [busyNode(0, '=1+1|<b>"\t\x1b[2J')];
  const rows: string[][] = parse(copied("7/use\rt", snapshots), { delimiter: "\t" });
  expect(rows.find(([source]) => source.includes("1+1"))).toEqual([
    `'=1+1|<b>" ?[2J on gpu0`,
    "use",
    "90",
    "90",
    "90",
    "",
    "%",
    "90",
    "90",
    "90",
  ]);
  expect(copied("cm", snapshots)).toContain("| =1+1\\|\\<b\\>");
  expect(copied("ch", snapshots)).toContain("<td>&#39;=1+1|&#60;b&#62;");
  for (const key of "mhtib") expect(copied(`c${key}`, snapshots)).not.toContain("\x1b");
});

it("describes the machine", () => {
  expect(copied("ci", [busyNode()]).split("\n")).toEqual([
    "Time: 2026-01-01T00:00:00.000Z",
    "Version: accelens 0.0.0",
    "Host: node-1",
    "OS: Debian 12",
    "CPU: EPYC, 64 CPUs",
    "RAM: 128 GiB",
    "Driver: nvidia 590.48",
    "CUDA: 13.1",
    "Devices: 2",
    "  gpu0: NVIDIA H100, 80.0 GiB, GPU-0",
    "  gpu1: NVIDIA H100, 80.0 GiB, GPU-1",
    "Endpoints: 2",
    "  http://127.0.0.1:8000/metrics, vllm, chat",
    "  http://127.0.0.1:9200/metrics",
    "",
  ]);
});

it("labels demo data in every format", () => {
  const demo = { ...busyNode(), agent: { version: "1", demo: true, intervalSeconds: 1 } };
  for (const key of "mhtib") expect(copied(`c${key}`, [demo])).toContain("DEMO");
});

it("copies by button, and saves by capital letter", () => {
  const view = viewOf([busyNode()]).press("7").click("[t TSV]").press("T").press("c").click("[M save");
  expect(view.delivered.map(({ destination }) => destination)).toEqual(["clipboard", "file", "file"]);
});

it("copies a whole bug report with one key, whatever the Table's filter", () => {
  const report = copied("7/nothing\rb", [busyNode(0), busyNode(2000)]);
  expect(report).toMatch(/## Findings.*chat is slow.*TPOT 50 ms.*Add a replica.*## Sources.*no host engine/s);
  expect(report).toContain("    OS: Debian 12");
  expect(report).toMatch(/The window is 1m 0s and ends at 2026-01-01T00:00:0\d.000Z. The readings cover its last 2 s./);
  expect(report).toContain("| gpu0 | mem BW | 80.0% |");
});

it("names a container's distribution as that", () => {
  const inContainer = { ...busyNode(), host: { containerOs: "Ubuntu 24.04", kernel: "6.8" } };
  expect(copied("b", [inContainer])).toContain("OS: Ubuntu 24.04 (in a container), 6.8");
});
