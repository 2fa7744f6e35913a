import type { Device, Lane } from "../../../agent/model/device.ts";
import { ratioOf } from "../../../common/figures.ts";
import { ABSENT } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { clamp, share } from "../../../toolkit/terminal/layout.ts";
import { BAD, hue, type Line, MUTED, type Span } from "../../../toolkit/terminal/style.ts";
import { drawnWidth } from "../../../toolkit/terminal/text.ts";
import { labelled, reading } from "../../../toolkit/terminal/units.ts";
import { type Column, drawRow, drawTitles, placeColumns } from "../../../toolkit/terminal/widgets/columns.ts";
import { drawMeter } from "../../../toolkit/terminal/widgets/meter.ts";
import type { DeviceSummary } from "../data/device-summary.ts";
import { FAN, LANE_KINDS, MEMORY_UTILIZATION, type Reader, UTILIZATION } from "../data/kinds.ts";
import { CARD_LEAST_WIDTH, cardHeight, drawCard } from "./device-card.ts";
import * as marks from "./marks.ts";
import { drawMemoryMeter, MEMORY_TEXT_WIDTH, tenantStyle } from "./memory-meter.ts";
import type { PanelForm } from "./state.ts";

type Devices = readonly DeviceSummary[];

export interface Panel {
  height: number;
  draw(area: Area): void;
}

function cards(devices: Devices, width: number): Panel {
  const rows = Math.ceil(devices.length / Math.max(1, Math.floor(width / CARD_LEAST_WIDTH)));
  const columns = Math.ceil(devices.length / rows);
  const height = cardHeight(devices, Math.floor(width / columns));
  return {
    height: rows * height,
    draw(area) {
      for (const [index, summary] of devices.entries()) {
        const [x, size] = share(width, index % columns, columns);
        drawCard(area.part(x, Math.floor(index / columns) * height, size, height), summary);
      }
    },
  };
}

function nameColumn(devices: Devices): Column<DeviceSummary> {
  const unified = devices.some(({ device }) => device.memoryKind === "unified");
  const longest = Math.min(12, Math.max(...devices.map(({ device }) => drawnWidth(device.device))));
  return {
    title: "",
    width: 2 + longest + (unified ? 2 : 0),
    cell: (it) => [...marks.deviceTitle(it), [it.device.memoryKind === "unified" ? " ∪" : "", MUTED]],
  };
}

/** A column of percentages, or none when no device has that reading. */
function ratioColumn(
  devices: Devices,
  title: string,
  optional: number,
  read: Reader<Device>["read"],
): Column<DeviceSummary>[] {
  if (devices.every(({ device }) => read(device) === undefined)) return [];
  const width = Math.max(4, title.length);
  return [{ title, width, right: true, optional, cell: ({ device }) => [reading("ratio", read(device))] }];
}

function laneColumns(devices: Devices, lanes: readonly Lane[], optional: number): Column<DeviceSummary>[] {
  return lanes.flatMap((lane) =>
    ratioColumn(devices, LANE_KINDS[lane].label.toUpperCase(), optional, LANE_KINDS[lane].read),
  );
}

/** Power of 1000 W and more, and 100°C, need more than their usual room. */
function spanColumn(
  devices: Devices,
  title: string,
  leastWidth: number,
  optional: number,
  spanOf: (device: Device) => Span,
): Column<DeviceSummary> {
  const widest = Math.max(...devices.map(({ device }) => drawnWidth(spanOf(device)[0])));
  return { title, width: clamp(widest, leastWidth, 12), right: true, optional, cell: ({ device }) => [spanOf(device)] };
}

const utilization = (it: DeviceSummary, area: Area): undefined =>
  drawMeter(area, it.device.utilization, hue(UTILIZATION.hue));
const topLaneCell = (it: DeviceSummary): Line => marks.busiestLaneLine(it) ?? [[ABSENT, MUTED]];

function users({ tenants: [first, ...others], device, allocatedTo }: DeviceSummary): Line {
  if (!device.up) return [["down", BAD]];
  return first
    ? [
        [first.name, tenantStyle(first.colour)],
        [others.length > 0 ? ` +${others.length}` : "", MUTED],
      ]
    : [[allocatedTo ?? "", MUTED]];
}

/** Wide enough for `mem BW 100%◂`. */
const TOP_LANE_WIDTH = 12;

/** A column in which every device would have a dash is left out, and devices without lanes get their own figures. */
function rowColumns(devices: Devices): Column<DeviceSummary>[] {
  const hasLanes = devices.some(({ device, busiestLane }) => device.laneSource !== "none" || busiestLane);
  const withoutLanes = devices.filter(({ device }) => device.laneSource === "none");
  const topLane: Column<DeviceSummary> = { title: "TOP LANE", width: TOP_LANE_WIDTH, optional: 1, cell: topLaneCell };
  const kv: Column<DeviceSummary> = {
    title: "KV",
    width: 4,
    right: true,
    optional: 3,
    cell: (it) => [reading("ratio", it.kvUsage, marks.kvStyle(it.kvUsage))],
  };
  return [
    nameColumn(devices),
    { title: "MODEL", width: 14, grows: 8, optional: 7, cell: (it) => [[marks.shortModel(it.device), MUTED]] },
    { title: "UTIL", width: 9, grows: 16, cell: utilization },
    ...(hasLanes ? [topLane] : []),
    ...laneColumns(devices, ["sm", "tensor", "dram"], 9),
    ...ratioColumn(withoutLanes, "MEM UT", 6, MEMORY_UTILIZATION.read),
    ...laneColumns(devices, ["nvenc", "nvdec"], 8),
    { title: "VRAM", width: MEMORY_TEXT_WIDTH + 6, grows: 20, cell: (it, area) => drawMemoryMeter(area, it) },
    ...(devices.some(({ kvUsage }) => kvUsage !== undefined) ? [kv] : []),
    spanColumn(devices, "POWER", 9, 4, marks.powerSpan),
    spanColumn(devices, "TEMP", 4, 5, marks.temperatureSpan),
    ...ratioColumn(withoutLanes, "FAN", 6, FAN.read),
    { title: "USED BY", width: 8, grows: 20, optional: 2, cell: users },
  ];
}

const ROW_LEAST_WIDTH = 80;

function rows(devices: Devices, width: number, most: number): Panel {
  const needed = Math.ceil(devices.length / Math.max(1, most - 1));
  const columns = Math.max(1, Math.min(needed, Math.floor(width / ROW_LEAST_WIDTH)));
  const count = Math.ceil(devices.length / columns);
  const size = Math.floor((width + 2) / columns) - 2;
  const placed = placeColumns(rowColumns(devices), size);
  return {
    height: count + 1,
    draw(area) {
      for (const [index, summary] of devices.entries()) {
        const part = area.part(Math.floor(index / count) * (size + 2), 0, size);
        if (index % count === 0) drawTitles(part, placed);
        drawRow(part.row(1 + (index % count)), placed, summary);
      }
    },
  };
}

const CELL_COLUMNS: readonly Column<DeviceSummary>[] = [
  { title: "util", width: 4, grows: 12, optional: 1, cell: utilization },
  { title: "lane", width: TOP_LANE_WIDTH, optional: 3, cell: topLaneCell },
  {
    title: "memory",
    width: 8,
    optional: 2,
    cell: ({ device }) => labelled("mem", "ratio", ratioOf(device.memoryUsedBytes, device.memoryTotalBytes), 0),
  },
];
const CELL_WIDTHS = [39, 24, 18];

/** One cell for each device, down to its state glyph alone. */
function grid(devices: Devices, width: number, most: number): Panel {
  const name = nameColumn(devices);
  const fewest = Math.ceil(devices.length / Math.max(1, most));
  const sizes = [...CELL_WIDTHS, name.width + 6, name.width + 1, 2];
  const least = sizes.find((size) => size * fewest <= width + 1) ?? 1;
  const columns = Math.min(devices.length, Math.floor((width + (least > 1 ? 1 : 0)) / least));
  const size = least > 2 ? Math.floor((width + 1) / columns) : least;
  const placed = placeColumns([name, ...CELL_COLUMNS], size - (size > name.width + 6 ? 2 : 1));
  return {
    height: Math.min(most, Math.ceil(devices.length / columns)),
    draw(area) {
      for (const [index, summary] of devices.entries()) {
        const cell = area.part((index % columns) * size, Math.floor(index / columns), size, 1);
        if (size > 2) drawRow(cell, placed, summary);
        else cell.line(0, 0, [marks.stateMark(summary)]);
      }
    },
  };
}

/** The richest form, from `form` on, that is at most `most` rows high. */
export function devicePanel(devices: Devices, form: PanelForm, width: number, most: number): Panel {
  if (devices.length === 0 || width < 1) return { height: 0, draw() {} };
  const richer: Panel[] = [];
  if (form === "auto" || form === "cards") richer.push(cards(devices, width));
  if (form !== "grid") richer.push(rows(devices, width, most));
  return richer.find((panel) => panel.height <= most) ?? grid(devices, width, most);
}
