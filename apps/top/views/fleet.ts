import { counted } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BAD, BOLD, GOOD, hue, type Line, MUTED, type Span, WARN } from "../../../toolkit/terminal/style.ts";
import { drawnWidth } from "../../../toolkit/terminal/text.ts";
import {
  type DeviceSummary,
  fullestKv,
  summarizeDevices,
  sumOf,
  type Totals,
  totalsOf,
} from "../data/device-summary.ts";
import { ratioOf, UTILIZATION, VRAM } from "../data/kinds.ts";
import type { NodeView } from "../data/node.ts";
import { type Column, drawRow, drawTitles, placeColumns } from "./columns.ts";
import type { Controls } from "./controls.ts";
import { devicePanel } from "./device-panel.ts";
import { busyText, drawHeader, drawVerdict, HEADER_ROWS, modelsText, verdictLine } from "./header.ts";
import { clamp } from "./layout.ts";
import { findingMark, kvStyle, memoryText, reading, stateMark } from "./marks.ts";
import { drawMeter, MEMORY_TEXT_WIDTH } from "./meters.ts";
import { drawList } from "./scroll.ts";

interface Row {
  index: number;
  name: string;
  node: NodeView;
  totals: Totals | undefined;
}

/** 0 is the worst. */
function troubleOf({ snapshot, problem }: NodeView): number {
  const severity = snapshot?.findings[0]?.severity;
  const failed = snapshot?.sources.some(({ state }) => state === "failed");
  return [severity === "critical", problem, severity === "warning", failed, severity, true].findIndex(Boolean);
}

function nodeMark({ node, totals }: Row): Span {
  const worst = node.snapshot?.findings[0];
  if (node.problem) return ["✗", BAD];
  if (troubleOf(node) < 4) return ["⚠", worst && worst.severity !== "info" ? findingMark(worst)[1] : WARN];
  return totals?.busy ? ["●", GOOD] : ["○", MUTED];
}

function meanUtilization(devices: readonly { utilization?: number }[] = []): number | undefined {
  const known = devices.filter(({ utilization }) => utilization !== undefined);
  return ratioOf(sumOf(known.map(({ utilization }) => utilization)), known.length);
}

function glyphs(devices: readonly DeviceSummary[]): Line {
  return devices.map(stateMark);
}

function rowsOf(nodes: readonly NodeView[]): Row[] {
  const counts = new Map<string | undefined, number>();
  for (const { hostname } of nodes) counts.set(hostname, (counts.get(hostname) ?? 0) + 1);
  return nodes.map((node, index) => {
    // Two agents can report one host name, as containers do.
    const name = node.hostname && counts.get(node.hostname) === 1 ? node.hostname : node.address;
    return { index, name, node, totals: node.snapshot && totalsOf(node.snapshot) };
  });
}

function columnsOf(rows: readonly Row[]): Column<Row>[] {
  const nodes = rows.map(({ node }) => node);
  const longest = Math.max(...rows.map(({ name }) => drawnWidth(name)), 6);
  const nameWidth = Math.min(longest, 22);
  const most = clamp(Math.max(...nodes.map((node) => node.snapshot?.devices.length ?? 0)), 7, 16);
  const memory = ({ totals }: Row, area: Area): undefined => {
    const [used, total] = [totals?.memoryUsedBytes, totals?.memoryTotalBytes];
    drawMeter(area, ratioOf(used, total), hue(VRAM.hue), [memoryText(used, total)], MEMORY_TEXT_WIDTH);
  };
  const kv = ({ node }: Row): Line => {
    const usage = fullestKv(node.snapshot?.engines ?? []);
    return [reading("ratio", usage, kvStyle(usage))];
  };
  const tokens = ({ node }: Row): Line => [
    reading("count", sumOf(node.snapshot?.engines.map((it) => it.rates.generatedTokensPerSecond) ?? [])),
  ];
  const verdict = ({ node }: Row): Line => [
    [node.snapshot?.agent.demo ? "DEMO " : "", WARN | BOLD],
    ...verdictLine(node),
  ];
  return [
    {
      title: "  NODE",
      width: nameWidth + 2,
      grows: Math.min(longest, 63) - nameWidth,
      cell: (row) => [nodeMark(row), [` ${row.name}`, BOLD]],
    },
    {
      title: "ADDRESS",
      width: clamp(Math.max(...nodes.map(({ address }) => address.length)), 7, 30),
      optional: 9,
      cell: ({ node }) => [[node.address, MUTED]],
    },
    {
      title: "MODEL",
      width: 20,
      optional: 8,
      cell: ({ node }) => [[node.snapshot ? modelsText(node.snapshot) : "", MUTED]],
    },
    {
      title: "DEVICES",
      width: most,
      optional: 2,
      cell: ({ node }) => (node.snapshot ? glyphs(summarizeDevices(node.snapshot)) : []),
    },
    {
      title: "BUSY",
      width: 5,
      right: true,
      optional: 1,
      cell: ({ totals }) => [totals ? [busyText(totals)] : reading("count", undefined)],
    },
    {
      title: "UTIL",
      width: 4,
      grows: 12,
      right: true,
      optional: 3,
      cell: ({ node }, area) => drawMeter(area, meanUtilization(node.snapshot?.devices), hue(UTILIZATION.hue)),
    },
    { title: "VRAM", width: MEMORY_TEXT_WIDTH, grows: 12, right: true, optional: 5, cell: memory },
    { title: "KV", width: 4, right: true, optional: 6, cell: kv },
    { title: "TOKENS/S", width: 8, right: true, optional: 7, cell: tokens },
    {
      title: "POWER",
      width: 7,
      right: true,
      optional: 4,
      cell: ({ totals }) => [reading("watts", totals?.powerWatts)],
    },
    { title: "HEALTH", width: 15, grows: 40, cell: verdict },
  ];
}

function fleetTotals(rows: readonly Row[]): Totals | undefined {
  const sum = (name: keyof Totals): number | undefined => sumOf(rows.map(({ totals }) => totals?.[name]));
  const devices = sum("devices");
  if (devices === undefined) return undefined;
  const memory = { memoryUsedBytes: sum("memoryUsedBytes"), memoryTotalBytes: sum("memoryTotalBytes") };
  return { devices, busy: sum("busy"), down: sum("down") ?? 0, powerWatts: sum("powerWatts"), ...memory };
}

/** The selected node's devices, in the room that the list leaves. */
function drawPreview(area: Area, { name, node }: Row): void {
  if (area.height < 2) return;
  drawVerdict(area.part(area.text(0, 0, `${name} `, BOLD), 0), node);
  const panel = devicePanel(node.snapshot ? summarizeDevices(node.snapshot) : [], "auto", area.width, area.height - 1);
  panel.draw(area.part(0, 1, area.width, panel.height));
}

/** One row for each node. */
export function drawFleet(
  controls: Controls,
  area: Area,
  nodes: readonly NodeView[],
  badges: readonly string[],
  open: (index: number) => void,
): void {
  const rows = rowsOf(nodes);
  const lost = nodes.filter(({ problem }) => problem).length;
  const name = `${counted(nodes.length, "node")}${lost > 0 ? `, ${lost} unreachable` : ""}`;
  drawHeader(area.row(0), {
    name,
    badges,
    totals: fleetTotals(rows),
    energyJoules: sumOf(nodes.map((node) => node.energyJoules)),
  });
  const worst = rows.reduce((one, other) => (troubleOf(other.node) < troubleOf(one.node) ? other : one));
  area.line(0, 1, [[troubleOf(worst.node) < 5 ? `${worst.name} ` : "", BOLD], ...verdictLine(worst.node)]);
  const placed = placeColumns(columnsOf(rows), area.width - 1);
  drawTitles(area.row(HEADER_ROWS), placed);
  const list = area.part(0, HEADER_ROWS + 1, area.width, Math.min(rows.length, area.height - HEADER_ROWS - 1));
  const selected = drawList(controls, list, {
    name: "fleet",
    rows,
    idOf: ({ index }) => String(index),
    draw: (line, row) => drawRow(line, placed, row),
    open: ({ index }) => open(index),
    openLabel: "open",
  });
  if (selected) drawPreview(area.part(0, HEADER_ROWS + list.height + 2), selected);
}
