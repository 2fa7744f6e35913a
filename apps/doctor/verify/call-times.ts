// Times each call to a driver or a tool, through the agent's own readers.
import { sum } from "simple-statistics";
import type { Device } from "../../../agent/model/device.ts";
import { procRoot } from "../../../agent/model/settings.ts";
import { locateNvml } from "../../../agent/vendors/nvidia/nvml/locate.ts";
import { nvmlLibrary } from "../../../agent/vendors/nvidia/nvml/settings.ts";
import { timeNvmlCalls } from "../../../agent/vendors/nvidia/nvml/timing.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import { captureDcgm } from "../capture/libraries.ts";
import { captureTools } from "../capture/tools.ts";
import type { CallTime } from "./format.ts";

async function nvmlTimes(setting: Settings): Promise<CallTime[]> {
  const libraries = locateNvml(setting(nvmlLibrary));
  if (libraries.length === 0) return [];
  // A driver that cannot be read has no times, and its source's state gives the cause.
  const functions = await timeNvmlCalls(libraries, setting(procRoot)).catch(() => []);
  return functions.map(({ name, calls, totalMs, longestMs }) => ({
    source: "nvml",
    call: name,
    count: calls,
    meanSeconds: totalMs / calls / 1000,
    longestSeconds: longestMs / 1000,
    totalSeconds: totalMs / 1000,
  }));
}

function capturedTimes(source: string, calls: readonly { call: string; tookMs?: number }[]): CallTime[] {
  const secondsByCall = new Map<string, number[]>();
  for (const { call, tookMs } of calls) {
    if (tookMs !== undefined) secondsByCall.set(call, [...(secondsByCall.get(call) ?? []), tookMs / 1000]);
  }
  return [...secondsByCall].map(([call, seconds]) => ({
    source,
    call,
    count: seconds.length,
    meanSeconds: sum(seconds) / seconds.length,
    longestSeconds: Math.max(...seconds),
    totalSeconds: sum(seconds),
  }));
}

/** `devices` say which GPUs DCGM is asked about. */
export async function timeCalls(setting: Settings, devices: Device[]): Promise<CallTime[]> {
  const times = await nvmlTimes(setting);
  // DCGM is asked only about GPUs that have no lanes, and a snapshot already shows those that it has supplied.
  const withoutDcgm = devices.map((device) =>
    device.laneSource === "dcgm" ? { ...device, laneSource: "none" } : device,
  );
  const dcgm = await captureDcgm(setting, withoutDcgm);
  times.push(...capturedTimes("dcgm", dcgm?.capture.samples.flatMap((sample) => sample.calls) ?? []));
  for (const { capture } of await captureTools(setting)) {
    const runs = capture.runs.map(({ args, tookMs }) => ({ call: [capture.program, ...args].join(" "), tookMs }));
    times.push(...capturedTimes(capture.source, runs));
  }
  return times.sort((a, b) => b.totalSeconds - a.totalSeconds);
}
