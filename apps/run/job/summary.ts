import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { counted, formatSeconds } from "../../../common/text/format.ts";
import type { DeviceUse } from "../usage/device-account.ts";
import type { Use } from "../usage/usage.ts";
import type { Meter } from "./meter.ts";

export const SUMMARY_VERSION = 1;

/** How the command went, apart from the devices. */
export interface Ending {
  /** The name of its script or executable, and never an argument. */
  program: string;
  /** Unix milliseconds. */
  startedAt: number;
  /** As a shell gives it: 128 plus the signal's number for a command that a signal ended. */
  exitCode: number;
  /** Such as `SIGTERM`. A real-time signal has no name, and is `signal 37`. */
  signal?: string;
  durationSeconds: number;
  hostCpuSeconds?: number;
}

/** What `--summary` writes. A figure that could not be measured is left out, and `warnings` says why. */
export interface Summary extends Ending, Use {
  version: typeof SUMMARY_VERSION;
  demo: boolean;
  peakHostMemoryBytes?: number;
  warnings: string[];
}

/** A smaller part of the time may be missing without a warning. */
const NEGLIGIBLE = 0.02;

function blindSpotsOf({ devices, sources }: Snapshot): string[] {
  const failed = sources.filter(({ state }) => state === "failed");
  return [
    ...failed.map(({ source, detail }) => `The source ${source} failed: ${detail}`),
    ...devices.flatMap(({ device, processes, downReason }) =>
      processes ? [] : [`The processes of ${device} could not be read${downReason ? `: ${downReason}` : "."}`],
    ),
  ];
}

function deviceWarnings(use: DeviceUse): string[] {
  const { device, seconds, sharedSeconds, unknownEnergySeconds } = use;
  const warnings: string[] = [];
  if (sharedSeconds > NEGLIGIBLE * seconds) {
    warnings.push(
      `Other work ran on ${device} for ${formatSeconds(sharedSeconds)}. Energy is divided by each process's use, and the lanes leave that time out.`,
    );
  }
  if (unknownEnergySeconds > NEGLIGIBLE * seconds) {
    warnings.push(
      `The energy on ${device} is not known for ${formatSeconds(unknownEnergySeconds)} of ${formatSeconds(seconds)}: the driver gave no power, or did not say which process used the device.`,
    );
  }
  if (use.peakMemoryBytes === undefined) warnings.push(`The driver gave no memory for the processes on ${device}.`);
  return warnings;
}

/** Why the job may have used more than was measured. */
function gapsOf(meter: Meter, use: Use, { durationSeconds }: Ending): string[] {
  const { latest, failure } = meter;
  const gaps = [...(failure ? [`The sampler failed: ${failure}`] : []), ...(latest ? blindSpotsOf(latest) : [])];
  const missingSeconds = durationSeconds - use.measuredSeconds;
  if (!latest?.devices.length) {
    const wasStarting =
      !latest?.sources.length || latest.sources.some(({ source, warming }) => warming && source !== "host");
    gaps.push(
      wasStarting
        ? "The command ended before a device was read."
        : "No accelerator was found. `accelens doctor` says why.",
    );
  } else if (missingSeconds > NEGLIGIBLE * durationSeconds) {
    gaps.push(`No reading covers ${formatSeconds(missingSeconds)} of the run, and what it used then is not counted.`);
  }
  if (meter.mayMissProcesses && use.devices.length === 0) {
    gaps.push(
      "The driver's PIDs could not be matched with the command's. In a container, use the host's PID namespace (--pid=host).",
    );
  }
  return gaps;
}

function estimatesOf({ estimatedSeconds, measuredSeconds }: Use): string[] {
  if (estimatedSeconds <= NEGLIGIBLE * measuredSeconds) return [];
  return [`The first reading came ${formatSeconds(estimatedSeconds)} after the start, and stands for that time too.`];
}

function leftoversOf({ latest, tree }: Meter): string[] {
  const listed = new Set(latest?.devices.flatMap(({ processes = [] }) => processes.map(({ pid }) => pid)));
  const pids = tree.running.filter((pid) => listed.has(pid));
  if (pids.length === 0) return [];
  return [
    `It left ${counted(pids.length, "PID")} running on a device (${pids.join(", ")}), whose further use is not counted.`,
  ];
}

export function summaryOf(ending: Ending, meter: Meter): Summary {
  const use = meter.usage.result();
  const gaps = gapsOf(meter, use, ending);
  // Only a job that was watched throughout is known to have used nothing.
  const nothing = use.devices.length === 0 && gaps.length === 0 ? 0 : undefined;
  return {
    version: SUMMARY_VERSION,
    demo: meter.latest?.agent.demo ?? false,
    ...ending,
    peakHostMemoryBytes: meter.tree.peakHostMemoryBytes,
    ...use,
    energyJoules: use.energyJoules ?? nothing,
    peakMemoryBytes: use.peakMemoryBytes ?? nothing,
    warnings: [...gaps, ...estimatesOf(use), ...use.devices.flatMap(deviceWarnings), ...leftoversOf(meter)],
  };
}
