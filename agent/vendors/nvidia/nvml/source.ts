import { within } from "../../../../common/deadline.ts";
import { counted } from "../../../../common/text/format.ts";
import type { DeviceSample } from "../../../model/device.ts";
import { interval, procRoot, sysRoot } from "../../../model/settings.ts";
import type { Note } from "../../../model/snapshot.ts";
import type { Facts, Source, SourceContext, SourceResult } from "../../../model/source.ts";
import {
  DRIVER_STUCK,
  NOT_READ,
  noLibrary,
  passedLimit,
  refusedCalls,
  SICK_GPU_FIX,
  SLOW_DRIVER,
  STILL_STARTING,
} from "./explain.ts";
import { Inventory } from "./inventory.ts";
import { locateNvml } from "./locate.ts";
import { DriverPace } from "./pace.ts";
import { Readers } from "./readers.ts";
import { nvmlLibrary } from "./settings.ts";
import { Supervisor } from "./supervisor.ts";

/** A sample waits this long for its round, and then reports what is current. The round goes on. */
const WAIT_MS = { least: 400, most: 5000, first: 2800 };
/** A driver that has named no GPU by then is reported, though it may still come through. */
const SILENT_START_MS = 8000;

const EVENTS_PAUSED: Note = {
  detail: "waiting for XID events blocked or crashed the driver, so XIDs are not being counted",
  fix: "Read XIDs from the kernel log. Counting is tried again within a minute.",
};

/** On unified memory the GPU's pool is the host's. */
function addHostMemory(samples: DeviceSample[], { host }: Facts): void {
  for (const { device } of samples) {
    if (device.memoryKind !== "unified" || !device.up) continue;
    const pool = host.findLast(({ memoryTotalBytes }) => memoryTotalBytes !== undefined);
    device.memoryTotalBytes = pool?.memoryTotalBytes;
    device.memoryUsedBytes = pool?.memoryUsedBytes;
  }
}

function summary(
  samples: DeviceSample[],
  inventory: Inventory,
  pace: DriverPace,
): Pick<SourceResult, "state" | "detail" | "fix"> {
  const down = samples.filter(({ device }) => !device.up).map(({ device }) => device);
  const count = inventory.indexes.length;
  const shortfall = [
    ...(count < inventory.mostGpus ? [`the driver lists ${count} of its ${inventory.mostGpus} GPUs`] : []),
    ...(samples.length < count ? [`only ${samples.length} of ${count} GPUs have answered so far`] : []),
  ];
  if (down.length === 0 && shortfall.length === 0) {
    const version = inventory.driver?.driverVersion ?? "of unknown version";
    const slow = pace.isStretched ? `, which is slow: read every ${pace.periodMs / 1000} s` : "";
    return { state: "ok", detail: `${counted(samples.length, "GPU")}, driver ${version}${slow}` };
  }
  if (down.length > 0 && down.every(({ downReason }) => downReason === DRIVER_STUCK.detail)) {
    return { state: "failed", ...DRIVER_STUCK };
  }
  const names = new Map<string | undefined, string[]>();
  for (const { device, downReason } of down) names.set(downReason, [...(names.get(downReason) ?? []), device]);
  const reasons = [...names].map(([reason, devices]) => `${devices.join(", ")} down: ${reason}`);
  const state = down.length === count ? "failed" : "degraded";
  const onlyLate = count === inventory.mostGpus && down.every(({ downReason }) => downReason === NOT_READ.detail);
  return { state, detail: [...shortfall, ...reasons].join("; "), fix: onlyLate ? NOT_READ.fix : SICK_GPU_FIX };
}

export function createNvmlSource({ setting, clock, extras }: SourceContext): Source {
  const chosen = setting(nvmlLibrary);
  const intervalMs = setting(interval);
  const waitMs = Math.min(Math.max(intervalMs / 2, WAIT_MS.least), WAIT_MS.most);
  const pace = new DriverPace(clock, intervalMs);
  const inventory = new Inventory(clock, pace, setting(sysRoot));
  const readers = new Readers(inventory, clock, pace, extras);
  const supervisor = new Supervisor(inventory, readers, pace, clock, setting(procRoot));
  let round: Promise<void> | undefined;
  let startedAt: number | undefined;

  function result(known: Facts): SourceResult {
    const devices = inventory.samples();
    const facts = { devices };
    if (supervisor.fault) return { state: "failed", ...supervisor.fault, facts };
    if (devices.length === 0) {
      const silent = clock.now() - (startedAt ?? 0) >= SILENT_START_MS;
      return silent ? { state: "failed", ...STILL_STARTING } : { state: "degraded", detail: "starting", warming: true };
    }
    addHostMemory(devices, known);
    const refused = inventory.refusedCalls;
    const notes = [
      ...(refused.length > 0 ? [refusedCalls(refused)] : []),
      ...(pace.isStretched ? [SLOW_DRIVER] : []),
      ...(supervisor.eventsPaused ? [EVENTS_PAUSED] : []),
      ...[...inventory.passedLimits].map(passedLimit),
    ];
    const status = summary(devices, inventory, pace);
    return {
      ...status,
      notes: notes.length > 0 ? notes : undefined,
      facts,
      // `doctor` waits for the second round, so that it can say whether the driver is slow.
      warming: inventory.incomplete || (status.state === "ok" && pace.awaitsSecondRound),
    };
  }

  function beginRoundIfDue(): void {
    if (round || !pace.roundIsDue) return;
    pace.beginRound();
    round = supervisor.round().finally(() => {
      round = undefined;
    });
  }

  async function read(known: Facts): Promise<SourceResult> {
    const isFirst = startedAt === undefined;
    startedAt ??= clock.now();
    supervisor.visitSickGpus();
    beginRoundIfDue();
    if (round) await within(round, isFirst ? WAIT_MS.first : waitMs);
    return { ...result(known), driver: pace.use };
  }

  return {
    name: "nvml",
    phase: "hardware",
    sample(known) {
      if (!round && supervisor.needsLibraries) {
        const libraries = locateNvml(chosen);
        if (libraries.length === 0 && !inventory.driver) return { state: "absent", ...noLibrary(chosen) };
        if (libraries.length > 0) supervisor.libraries = libraries;
      }
      return read(known);
    },
    headStart() {
      const libraries = locateNvml(chosen);
      if (libraries.length === 0) return;
      supervisor.libraries = libraries;
      beginRoundIfDue();
    },
    close: () => supervisor.close(),
  };
}
