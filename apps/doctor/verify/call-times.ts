// Times each call by making the calls of a capture, which go through the agent's own readers.
import { median, sum } from "simple-statistics";
import type { Settings } from "../../../common/settings/setting.ts";
import type { LibraryCapture } from "../capture/format.ts";
import { captureDcgm, captureNvml } from "../capture/libraries.ts";
import { captureTools } from "../capture/tools.ts";
import type { CallTime } from "./format.ts";

function summarize(source: string, calls: readonly { call: string; tookMs?: number }[]): CallTime[] {
  const secondsByCall = new Map<string, number[]>();
  for (const { call, tookMs } of calls) {
    if (tookMs !== undefined) secondsByCall.set(call, [...(secondsByCall.get(call) ?? []), tookMs / 1000]);
  }
  return [...secondsByCall].map(([call, seconds]) => ({
    source,
    call,
    count: seconds.length,
    medianSeconds: median(seconds),
    longestSeconds: Math.max(...seconds),
    totalSeconds: sum(seconds),
  }));
}

function libraryTimes(source: string, capture: LibraryCapture<unknown> | undefined): CallTime[] {
  return summarize(source, capture?.samples.flatMap((sample) => sample.calls) ?? []);
}

export async function timeCalls(setting: Settings): Promise<CallTime[]> {
  const nvml = await captureNvml(setting);
  const dcgm = await captureDcgm(setting, nvml?.reading.devices ?? []);
  const times = [...libraryTimes("nvml", nvml?.capture), ...libraryTimes("dcgm", dcgm?.capture)];
  for (const { capture } of await captureTools(setting)) {
    const runs = capture.runs.map(({ args, tookMs }) => ({ call: [capture.program, ...args].join(" "), tookMs }));
    times.push(...summarize(capture.source, runs));
  }
  return times.sort((a, b) => b.totalSeconds - a.totalSeconds);
}
