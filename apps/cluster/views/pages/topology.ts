// Each node with one coloured cell for each of its devices, and what runs there.
import { ratioOf } from "../../../../common/figures.ts";
import { ABSENT } from "../../../../common/text/format.ts";
import { cycled } from "../../../../toolkit/terminal/state.ts";
import type { Line, Span, Style } from "../../../../toolkit/terminal/style.ts";
import { ACCENT, BAD, GOOD, INVERSE, MUTED, WARN } from "../../../../toolkit/terminal/style.ts";
import type { ClusterDevice, ClusterNode } from "../../picture/types/index.ts";
import { type Field, named, status, words } from "../parts/fields.ts";
import { listed, vendorStyle } from "../parts/marks.ts";
import type { Page, Scene } from "../parts/scene.ts";
import { HEAT_MEASURES, type HeatMeasure } from "../parts/state.ts";
import { TablePage } from "../parts/table.ts";
import { nodeFacts, nodeMark, nodeSubject, OPEN_TOP } from "./nodes.ts";

interface Heat {
  unit: string;
  read(device: ClusterDevice): number | undefined;
  /** The values from which a cell takes the second, third and fourth colour. */
  steps: readonly [number, number, number];
}

function percent(ratio: number | undefined): number | undefined {
  return ratio === undefined ? undefined : 100 * ratio;
}

const HEATS: Record<HeatMeasure, Heat> = {
  utilization: { unit: "%", read: (device) => percent(device.utilization), steps: [10, 60, 85] },
  memory: {
    unit: "%",
    read: (device) => percent(ratioOf(device.memoryUsedBytes, device.memoryTotalBytes)),
    steps: [10, 70, 90],
  },
  temperature: { unit: "°C", read: (device) => device.temperatureCelsius, steps: [45, 72, 82] },
  power: { unit: "W", read: (device) => device.powerWatts, steps: [100, 300, 600] },
};

const HEAT_STYLES: readonly Style[] = [ACCENT, GOOD, WARN, BAD];
const CELL_WIDTH = 5;

function cellOf(device: ClusterDevice, { read, steps }: Heat): Span {
  const value = read(device);
  if (device.up === false) return ["   ✗", BAD];
  if (value === undefined) return [ABSENT.padStart(CELL_WIDTH - 1), MUTED];
  const style = HEAT_STYLES[steps.filter((step) => value >= step).length] ?? ACCENT;
  return [String(Math.round(value)).padStart(CELL_WIDTH - 1), style | INVERSE];
}

function devicesOf(node: ClusterNode, { lookup }: Scene): ClusterDevice[] {
  return node.devices.flatMap((id) => lookup.devices.get(id) ?? []);
}

function hottest(node: ClusterNode, scene: Scene): number | undefined {
  const values = devicesOf(node, scene).flatMap((device) => HEATS[scene.state.heat].read(device) ?? []);
  return values.length > 0 ? Math.max(...values) : undefined;
}

const heatField: Field<ClusterNode> = {
  title: "DEVICES",
  width: 8 * CELL_WIDTH,
  grows: 8 * CELL_WIDTH,
  measured: true,
  number: hottest,
  line(node, scene) {
    const cells = devicesOf(node, scene).map((device) => cellOf(device, HEATS[scene.state.heat]));
    const unreported = Array.from({ length: Math.min(node.unreportedDevices, 64) }, (): Span => ["   ?", WARN]);
    return [...cells, ...unreported].flatMap((cell): Line => [cell, [" "]]);
  },
};

function modelsOn(node: ClusterNode, scene: Scene): string {
  const pods = devicesOf(node, scene).flatMap((device) => device.pods);
  return listed([...new Set(pods.flatMap((id) => scene.lookup.pods.get(id)?.model ?? []))]);
}

function poolsOn(node: ClusterNode, scene: Scene): string {
  const { pods, pools } = scene.lookup;
  const ids = devicesOf(node, scene).flatMap((device) => device.pods.flatMap((id) => pods.get(id)?.pools ?? []));
  return listed([...new Set(ids)].flatMap((id) => pools.get(id)?.name ?? []));
}

const table = new TablePage<ClusterNode>({
  view: "topology",
  summary: "A heat map of every node's devices, beside the models that run there",
  sources: ["nodes", "pods", "figures"],
  rowsFrom: ["nodes", "figures"],
  noun: "node",
  empty: "No node has an accelerator",
  rows: ({ picture }) => picture.nodes.filter((node) => node.devices.length + node.unreportedDevices > 0),
  variant: ({ state }) => state.heat,
  firstSort: "NODE",
  fields: [
    named("NODE", 10, ({ name }) => name),
    status("STATUS", 10, nodeMark, { optional: 4 }),
    words("VENDOR", 10, (node, scene) => listed([...new Set(devicesOf(node, scene).map(({ vendor }) => vendor))]), {
      optional: 1,
      style: (node, scene) => vendorStyle(devicesOf(node, scene)[0]?.vendor ?? ""),
    }),
    heatField,
    words("MODELS", 14, modelsOn, { optional: 1, grows: 46 }),
    words("POOLS", 10, poolsOn, { optional: 3, grows: 20 }),
  ],
  subject: nodeSubject,
  facts: nodeFacts,
  enter: OPEN_TOP,
});

function legendOf(measure: HeatMeasure): Line {
  const { unit, steps } = HEATS[measure];
  const ranges = [`<${steps[0]}`, ...steps.map((step) => `${step}+`)];
  return [
    [`${measure} in ${unit} `],
    ...ranges.flatMap((range, index): Line => [[" "], [` ${range} `, (HEAT_STYLES[index] ?? ACCENT) | INVERSE]]),
    ["  ✗ down  ? unreported", MUTED],
  ];
}

export const topologyPage: Page = {
  summary: table.summary,
  sources: table.sources,
  columns: table.columns,
  printedRows: (scene, width) => 1 + table.printedRows(scene, width),
  details: (scene, row) => table.details(scene, row),
  draw(controls, area, scene) {
    const { state } = scene;
    const nextMeasure = (): void => {
      state.heat = cycled(HEAT_MEASURES, state.heat);
    };
    controls.key("m", nextMeasure, "measure");
    controls.button(area, 0, 0, legendOf(state.heat), nextMeasure);
    table.draw(controls, area.part(0, 1), scene);
  },
};
