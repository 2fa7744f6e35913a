// What a device's card measures between its first and its last row.
import type { Device, Lane } from "../../../agent/model/device.ts";
import { hue, type Style } from "../../../toolkit/terminal/style.ts";
import type { DeviceSummary } from "../data/device-summary.ts";
import { FAN, LANE_KINDS, MEMORY_UTILIZATION } from "../data/kinds.ts";

const MAX_GAUGES = 8;
const VIDEO_LANES: readonly Lane[] = ["nvenc", "nvdec", "nvjpg", "ofa"];

export interface Gauge {
  label: string;
  ratio: number | undefined;
  style: Style;
  limiting?: boolean;
}

function laneGauges(lanes: readonly Lane[], { device, limitingLane }: DeviceSummary): Gauge[] {
  return lanes.map((lane) => {
    const kind = LANE_KINDS[lane];
    return { label: kind.label, ratio: kind.read(device), style: hue(kind.hue), limiting: lane === limitingLane };
  });
}

function withReadings(gauges: readonly Gauge[]): Gauge[] {
  return gauges.filter(({ ratio }) => ratio !== undefined);
}

function coreGauges({ cores = {} }: Device): Gauge[] {
  return Object.entries(cores).map(([core, ratio]) => ({
    label: `core ${core}`,
    ratio,
    style: hue(LANE_KINDS.sm.hue),
  }));
}

/** Instances come first, but never take the place of the lane that limits. */
function partitionGauges(summary: DeviceSummary): Gauge[] {
  const { device, limitingLane } = summary;
  const style = hue(LANE_KINDS.sm.hue);
  const instances = (device.partitions ?? []).map((it) => ({
    label: `MIG ${it.partition}`,
    ratio: it.lanes?.sm,
    style,
  }));
  const usual: Lane[] = ["sm", "tensor", "dram", "nvenc", "nvdec"];
  const lanes = limitingLane ? [limitingLane, ...usual.filter((lane) => lane !== limitingLane)] : usual;
  const room = limitingLane ? MAX_GAUGES - 1 : MAX_GAUGES;
  return [...instances.slice(0, room), ...withReadings(laneGauges(lanes, summary))];
}

/** A device that cannot measure compute lanes, such as a GeForce card, shows the figures that it does have. */
function gaugesWithoutLanes(summary: DeviceSummary): Gauge[] {
  const { device } = summary;
  return withReadings([
    { label: "mem ut", ratio: device.memoryUtilization, style: hue(MEMORY_UTILIZATION.hue) },
    { label: "fan", ratio: device.fanRatio, style: hue(FAN.hue) },
    ...laneGauges(VIDEO_LANES, summary),
  ]);
}

function allGaugesOf(summary: DeviceSummary): Gauge[] {
  const { device, busiestLane } = summary;
  if (device.cores) return coreGauges(device);
  if (device.partitions?.length) return partitionGauges(summary);
  if (device.laneSource === "none") return gaugesWithoutLanes(summary);
  // The lanes that are seldom used share one place, which the busiest of them gets.
  const rare = busiestLane === "int" || busiestLane === "nvjpg" || busiestLane === "ofa" ? busiestLane : "fp64";
  return laneGauges(["sm", "tensor", "dram", "fp16", "fp32", rare, "nvenc", "nvdec"], summary);
}

export function gaugesOf(summary: DeviceSummary): Gauge[] {
  return allGaugesOf(summary).slice(0, MAX_GAUGES);
}
