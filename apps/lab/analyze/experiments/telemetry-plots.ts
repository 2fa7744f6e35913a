import { peak } from "../../telemetry/readings.ts";
import { laneOf } from "../../measures/bottleneck.ts";
import type { Readings } from "../../measures/readings.ts";
import type { Step } from "../../measures/steps.ts";
import type { Unit } from "../../measures/words.ts";
import { exactly, type Plot, seriesOf } from "./analyzer.ts";

const READINGS: readonly [title: string, unit: Unit, read: (readings: Readings) => number | undefined][] = [
  ["KV cache, at its fullest", "share", ({ engines }) => peak(engines.map(({ kvUsagePeak }) => kvUsagePeak))],
  ["Tensor lane", "share", ({ devices }) => laneOf(devices, "tensor")],
  ["Memory bandwidth", "share", ({ devices }) => laneOf(devices, "dram")],
  ["Energy for each generated token", "J", ({ joulesPerToken }) => joulesPerToken],
];

/** The devices' side of a load experiment, on the same axis as its latencies. */
export function telemetryPlots(steps: readonly Step[], axis: Pick<Plot, "xLabel" | "logX">): Plot[] {
  return READINGS.map(([title, unit, read]) => ({
    title,
    unit,
    style: "lines",
    ...axis,
    logY: unit === "J",
    series: seriesOf(
      steps,
      ({ level }) => level,
      ({ readings }) => exactly(readings && read(readings)),
    ),
  }));
}
