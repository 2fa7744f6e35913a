import type { DemoSlot, Job, Seat, VendorDemo } from "../../model/demo.ts";
import {
  type Activity,
  type Device,
  type DeviceProcess,
  LANES,
  type Lane,
  type Partition,
  THROTTLE_REASONS,
} from "../../model/device.ts";
import { DECODE, EMBEDDING, NOTEBOOK, PREFILL, SIMULATION, TRAINING, VIDEO } from "../../sources/demo/jobs.ts";
import { bytesOf, celsiusOf, GIB, loadOf, MIB, mean, sum, wattsOf } from "../../sources/demo/physics.ts";
import { rounded } from "../../sources/demo/signal.ts";

const MEDIA: readonly Lane[] = ["nvenc", "nvdec", "nvjpg", "ofa"];

/** A passively cooled server part with GPM, NVLink and no encoder. */
const LARGE = {
  identity: { model: "Demo GPU 80GB", architecture: "Hopper", laneSource: "gpm" },
  lanes: LANES.filter((lane) => lane !== "nvenc"),
  memory: 80 * GIB,
  idleWatts: 72,
  limitWatts: 700,
  coreHertz: 1980e6,
  memoryHertz: 2619e6,
  generation: 5,
} as const;

/** An older card with a fan and an encoder, whose lanes come from DCGM. */
const SMALL = {
  identity: { model: "Demo GPU 16GB", architecture: "Turing", laneSource: "dcgm" },
  lanes: LANES,
  memory: 16 * GIB,
  idleWatts: 14,
  limitWatts: 230,
  coreHertz: 1815e6,
  memoryHertz: 7001e6,
  generation: 3,
} as const;

const RESERVED_BYTES = 448 * MIB;
const INSTANCE = { profile: "3g.40gb", smCount: 60, memoryTotalBytes: 39.5 * GIB };
const SM_COUNT = 132;

/** `part` is how much of the device each job has. */
function activityOf(jobs: readonly Job[], lanes: readonly Lane[], index: number, seconds: number, part = 1): Activity {
  const active = (lane: Lane): number =>
    part * sum(jobs.map((job) => (job.lanes[lane] ?? 0) * loadOf(job, index, seconds)));
  return {
    lanes: Object.fromEntries(lanes.map((lane) => [lane, rounded(active(lane))])),
    smOccupancy: rounded(0.42 * active("sm")),
    graphicsEngineActive: rounded(Math.min(1, 1.4 * active("sm"))),
  };
}

function partitionOf({ tenant: { job }, partition = "" }: Seat, { uuid, index }: DemoSlot, seconds: number): Partition {
  const lanes = LANES.filter((lane) => !MEDIA.includes(lane));
  return {
    partition,
    uuids: [`${uuid.replace("GPU", "MIG")}-${partition}`],
    ...INSTANCE,
    memoryUsedBytes: bytesOf(job, INSTANCE.memoryTotalBytes),
    ...activityOf([job], lanes, index, seconds),
  };
}

function gpuAt(slot: DemoSlot, seconds: number, startedAt: number): Device {
  const { index, uuid, seats } = slot;
  const jobs = seats.map((seat) => seat.tenant.job);
  const sessions = sum(jobs.map((job) => job.encoderSessions ?? 0));
  const kind = sessions > 0 ? SMALL : LARGE;
  const mig = seats.length > 1;
  const activity = activityOf(jobs, kind.lanes, index, seconds, mig ? INSTANCE.smCount / SM_COUNT : 1);
  // As on real GPUs, MIG leaves no utilization for the device or its processes.
  const percent = (ratio = 0): number | undefined => (mig ? undefined : rounded(ratio, 2));
  const processes = seats
    .filter((seat) => seat.tenant.job.worker)
    .map(
      ({ tenant: { job }, pid, partition }): DeviceProcess => ({
        pid,
        name: job.worker,
        partition,
        memoryBytes: bytesOf(job, mig ? INSTANCE.memoryTotalBytes : kind.memory),
        utilization: percent(activity.graphicsEngineActive),
        encoderUtilization: percent(activity.lanes?.nvenc),
        decoderUtilization: percent(activity.lanes?.nvdec),
      }),
    );
  const idle = processes.length === 0;
  const powerWatts = wattsOf(jobs, index, seconds, kind.idleWatts, kind.limitWatts);
  const capped = powerWatts > 0.99 * kind.limitWatts;
  const core = celsiusOf(jobs, index, seconds);
  const load = mean(jobs.map((job) => job.load.at(seconds)));
  const pcie = Math.round(load * sum(jobs.map((job) => job.pcieBytesPerSecond)));
  const nvlink = Math.round(load * sum(jobs.map((job) => job.nvlinkBytesPerSecond ?? 0)));
  const nvlinkBytes = Math.floor(sum(jobs.map((job) => (job.nvlinkBytesPerSecond ?? 0) * job.load.total(seconds))));
  const corrected = Math.floor((seconds * (index % 3)) / 1500);
  const device: Device = {
    vendor: "nvidia",
    device: `gpu${index}`,
    uuid,
    index,
    card: uuid,
    memoryKind: "dedicated",
    up: true,
    ...kind.identity,
    driverVersion: "demo",
    cudaVersion: "12.8",
    firmwareVersion: "demo",
    serial: `demo-gpu-${index}`,
    pciBusId: `00000000:${(0x10 + index).toString(16).toUpperCase()}:00.0`,
    pciDeviceId: "0000",
    minor: index,
    numaNode: Math.floor(index / 4) % 2,
    ...activity,
    utilization: percent(activity.graphicsEngineActive),
    memoryUtilization: percent(activity.lanes?.dram),
    memoryUsedBytes: sum(processes.map((process) => process.memoryBytes ?? 0)),
    memoryTotalBytes: kind.memory,
    memoryReservedBytes: RESERVED_BYTES,
    powerWatts,
    powerLimitWatts: kind.limitWatts,
    slowdownCelsius: 89,
    performanceState: idle ? 8 : 0,
    temperatureCelsius: kind === LARGE ? { core, memory: core + 6 } : { core },
    clockHertz: {
      core: idle ? 345e6 : kind.coreHertz - (capped ? 135e6 : 0),
      memory: kind.memoryHertz,
      video: idle ? 765e6 : 1545e6,
    },
    maxClockHertz: { core: kind.coreHertz, memory: kind.memoryHertz },
    throttled: Object.fromEntries(THROTTLE_REASONS.map((reason) => [reason, capped && reason === "power_cap"])),
    pcie: {
      generation: kind.generation,
      maxGeneration: kind.generation,
      width: 16,
      maxWidth: 16,
      rxBytesPerSecond: pcie,
      txBytesPerSecond: Math.round(pcie / 4),
    },
    counters: { eccErrors: { corrected, uncorrected: 0 }, pcieReplays: 0 },
    lifetimeEccErrors: { corrected: corrected + 17 * (index % 3), uncorrected: 0 },
    eccUncorrectedSinceReset: 0,
    partitions: mig ? seats.map((seat) => partitionOf(seat, slot, seconds)) : undefined,
    processes,
  };
  if (idle) {
    // Why it idles: the notebook's last kernel read a bad address, which harms only that program.
    device.counters.xidErrors = { 31: 1 };
    device.xidLastSeen = { 31: startedAt };
  }
  if (kind === SMALL) {
    device.fanRatio = rounded(core / 120, 2);
    device.encoder = { sessions, framesPerSecond: Math.round(30 * load), latencySeconds: 0.0042 };
    device.retiredPages = { corrected: 1, uncorrected: 0, pending: false };
    return device;
  }
  device.remappedRows = { corrected: index % 2, uncorrected: 0, pending: false, failed: false };
  device.nvlink = { links: 18, linksUp: 18, txBytesPerSecond: nvlink, rxBytesPerSecond: nvlink };
  device.counters.nvlinkTxBytes = nvlinkBytes;
  device.counters.nvlinkRxBytes = nvlinkBytes;
  device.counters.nvlinkErrors = { crc_flit: 0, crc_data: 0, replay: 0, recovery: 0, ecc: 0 };
  return device;
}

export const nvidiaDemo: VendorDemo = {
  uuidPrefix: "GPU-demo",
  resource: "nvidia.com/gpu",
  partitionResource: `nvidia.com/mig-${INSTANCE.profile}`,
  jobs: [[TRAINING], [DECODE], [VIDEO], [EMBEDDING, SIMULATION], [NOTEBOOK], [PREFILL], [TRAINING], [TRAINING]],
  rarity: 1,
  deviceAt: gpuAt,
};
