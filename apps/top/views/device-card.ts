import type { Device, ThrottleReason } from "../../../agent/model/device.ts";
import { ratioOf } from "../../../common/figures.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BAD, BOLD, FAINT, hue, type Line, MUTED, type Style, TEXT, WARN } from "../../../toolkit/terminal/style.ts";
import { firstFit, joined, lineWidth, wrapped } from "../../../toolkit/terminal/text.ts";
import { labelled, reading } from "../../../toolkit/terminal/units.ts";
import { drawMeter } from "../../../toolkit/terminal/widgets/meter.ts";
import type { DeviceSummary } from "../data/device-summary.ts";
import { POWER, UTILIZATION } from "../data/kinds.ts";
import { type Gauge, gaugesOf } from "./gauges.ts";
import * as marks from "./marks.ts";
import { drawMemoryMeter, tenantLine } from "./memory-meter.ts";

export const CARD_LEAST_WIDTH = 40;
const LABEL_WIDTH = 7;
const FOUR_COLUMNS_FROM = 78;

function gaugeColumns(cardWidth: number): number {
  return cardWidth >= FOUR_COLUMNS_FROM ? 4 : 2;
}

export function cardHeight(summaries: readonly DeviceSummary[], cardWidth: number): number {
  const most = Math.max(0, ...summaries.map((summary) => gaugesOf(summary).length));
  return 4 + Math.ceil(most / gaugeColumns(cardWidth));
}

/** Where one of a row's equal columns starts. Each is followed by a gap of two cells. */
function slotStart(rowWidth: number, index: number, columns: number): number {
  return Math.round((index * (rowWidth + 2)) / columns);
}

function slot(row: Area, index: number, columns: number): Area {
  const start = slotStart(row.width, index, columns);
  return row.part(start, 0, slotStart(row.width, index + 1, columns) - start - 2, 1);
}

/** The room after a label. */
function afterLabel(area: Area, label: string, style: Style = MUTED, labelWidth = LABEL_WIDTH): Area {
  area.text(0, 0, label, style);
  return area.part(labelWidth, 0);
}

/** `row` includes the card's right margin, where the last column has its marker. */
function drawGauge(row: Area, index: number, columns: number, { label, ratio, style, limiting }: Gauge): void {
  const area = slot(row.part(0, 0, row.width - 1), index, columns);
  const value = reading("ratio", ratio, limiting ? BOLD : TEXT);
  drawMeter(afterLabel(area, label, limiting ? style | BOLD : MUTED), ratio, style, value);
  if (limiting) row.text(slotStart(row.width - 1, index, columns) + area.width, 0, "◂", style | BOLD);
}

function drawPower(area: Area, device: Device): void {
  const value = marks.powerSpan(device);
  // `1000/1200 W` is wider than the narrowest card has room for after a full label.
  const room = afterLabel(
    area,
    "power",
    MUTED,
    value[0].length > area.width - LABEL_WIDTH ? LABEL_WIDTH - 1 : LABEL_WIDTH,
  );
  drawMeter(room, ratioOf(device.powerWatts, device.powerLimitWatts), hue(POWER.hue), value, 9);
}

function tenantsLine({ tenants, device, kvUsage, allocatedTo }: DeviceSummary, width: number): Line {
  const kv = (usage: number | undefined): Line[] =>
    usage === undefined ? [] : [labelled("KV", "ratio", usage, marks.kvStyle(usage))];
  const [first, ...others] = tenants;
  if (!first) {
    const count = device.processes?.length;
    const running = count === undefined ? undefined : count === 1 ? "1 process" : `${count || "no"} processes`;
    const notes = [allocatedTo && `held by ${allocatedTo}`, running].filter(Boolean).join(", ");
    return joined([...kv(kvUsage), ...(notes ? [[[notes, MUTED]] as Line] : [])]);
  }
  const full = tenants.map((it) => joined([tenantLine(it), [reading("bytes", it.memoryBytes, MUTED)]], [" "]));
  const more: Line[] = others.length > 0 ? [[[`+${others.length}`, MUTED]]] : [];
  return firstFit(
    width,
    joined([...kv(kvUsage), ...full]),
    joined([...kv(kvUsage), ...tenants.map(tenantLine)]),
    joined([...kv(kvUsage), tenantLine(first), ...more]),
  );
}

/** Reasons that mean a lost speed, rather than one that somebody chose. */
const SLOWDOWNS: readonly (readonly [ThrottleReason, string])[] = [
  ["hw_thermal", "too hot"],
  ["sw_thermal", "too hot"],
  ["power_brake", "power brake"],
  ["hw_slowdown", "slowed"],
  ["power_cap", "power cap"],
];

/** What holds the device back and its temperature, with its fan and its clock when they fit. */
function conditionLine(device: Device, width: number): Line {
  const slowdown = SLOWDOWNS.find(([reason]) => device.throttled?.[reason]);
  const why: Line[] = slowdown ? [[[slowdown[1], WARN]]] : [];
  // A card without lanes has a gauge for its fan.
  const fan =
    device.fanRatio === undefined || device.laneSource === "none"
      ? []
      : [labelled("fan", "ratio", device.fanRatio, MUTED)];
  const clock = device.clockHertz?.core === undefined ? [] : [[reading("hertz", device.clockHertz.core, MUTED)]];
  const heat = [marks.temperatureSpan(device)];
  return firstFit(
    width,
    ...[[...why, ...fan, ...clock], [...why, ...clock], why].map((items) => joined([...items, heat])),
  );
}

function drawDown(inside: Area, device: Device): void {
  const lines = wrapped([], `down: ${device.downReason ?? "it does not answer"}`, inside.width, BAD);
  for (const [y, line] of lines.entries()) inside.line(0, y, line);
}

export function drawCard(area: Area, summary: DeviceSummary): void {
  const { device, state } = summary;
  const title: Line = [...marks.deviceTitle(summary), [` ${marks.shortModel(device)}`, MUTED]];
  const border = state === "down" || state === "troubled" ? marks.stateMark(summary)[1] : FAINT;
  const inside = area.box(title, device.up ? conditionLine(device, area.width - lineWidth(title) - 8) : [], border);
  if (!device.up) {
    drawDown(inside, device);
    return;
  }
  drawMeter(afterLabel(slot(inside.row(0), 0, 2), "util"), device.utilization, hue(UTILIZATION.hue));
  drawPower(slot(inside.row(0), 1, 2), device);

  const columns = gaugeColumns(area.width);
  const gauges = gaugesOf(summary);
  if (gauges.length === 0 && inside.height > 2) inside.centered("reports no lanes", MUTED);
  for (const [index, gauge] of gauges.entries()) {
    drawGauge(area.part(2, 2 + Math.floor(index / columns), inside.width + 1, 1), index % columns, columns, gauge);
  }

  const memoryLabel = device.memoryKind === "unified" ? "mem ∪" : "VRAM";
  drawMemoryMeter(afterLabel(inside.row(inside.height - 1), memoryLabel), summary);
  const edge = area.part(1, area.height - 1, area.width - 2, 1);
  const users = tenantsLine(summary, edge.width - 2);
  if (users.length > 0) edge.line(0, 0, [[" "], ...users, [" "]]);
}
