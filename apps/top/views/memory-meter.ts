import type { Area } from "../../../toolkit/terminal/grid.ts";
import { clamp } from "../../../toolkit/terminal/layout.ts";
import { FAINT, hue, type Line, MUTED, type Style } from "../../../toolkit/terminal/style.ts";
import { barBeside } from "../../../toolkit/terminal/widgets/meter.ts";
import type { DeviceSummary, Tenant } from "../data/device-summary.ts";
import { memoryText } from "./marks.ts";

const TENANT_HUES = [1, 3, 7, 6, 4, 9, 5, 8];

export function tenantStyle(colour: number): Style {
  return hue(TENANT_HUES[colour % TENANT_HUES.length] ?? 0);
}

export function tenantLine({ name, colour }: Tenant): Line {
  return [["■ ", tenantStyle(colour)], [name]];
}

export const MEMORY_TEXT_WIDTH = 13;

/**
 * One stretch for each workload, then what is in use by nobody known. Engines do not say how many bytes their cache
 * takes, so an engine's stretch is a gauge of its cache: solid as far as that is in use, and hollow after.
 */
export function drawMemoryMeter(
  area: Area,
  { device, tenants }: DeviceSummary,
  valueWidth = MEMORY_TEXT_WIDTH,
): undefined {
  const { memoryUsedBytes: used, memoryTotalBytes: total } = device;
  const bar = barBeside(area, [memoryText(used, total), used === undefined ? MUTED : 0], valueWidth);
  if (used === undefined || !total) return;
  const cellAt = (bytes: number): number => Math.round(clamp(Math.min(bytes, used) / total, 0, 1) * bar.width);
  bar.fill(0, 0, bar.width, "·", FAINT);
  bar.fill(0, 0, cellAt(used), "▪", MUTED);
  let bytes = 0;
  for (const { memoryBytes = 0, kvUsage = 1, colour } of tenants) {
    const start = cellAt(bytes);
    bytes += memoryBytes;
    const cells = cellAt(bytes) - start;
    bar.fill(start, 0, cells, "□", tenantStyle(colour));
    bar.fill(start, 0, Math.round(cells * clamp(kvUsage, 0, 1)), "■", tenantStyle(colour));
  }
}
