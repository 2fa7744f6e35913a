// Every reading is optional: `undefined` means unsupported, failed or too old, and is never shown as 0.
// Ratios run from 0 to 1, and all other values are in base units.
import * as z from "zod/mini";
import { boolean, byName, byWord, list, number, object, optional, text, word } from "./fields.ts";
import type {
  FabricFault,
  FabricHealth,
  FabricState,
  Lane,
  LaneSource,
  NvLinkErrorKind,
  NvLinkState,
  RecoveryAction,
  ThrottleReason,
} from "./words.ts";

const perLane = byWord(word<Lane>(), number);
export type PerLane = z.infer<typeof perLane>;

export const deviceIdentitySchema = object({
  /** `nvidia`, `rebellions`, `furiosa`. */
  vendor: text,
  /** `gpu0`, `rbln3`, `npu0`. It can change between boots; `uuid` does not. */
  device: text,
  uuid: text,
  /** The number in `device`. */
  index: number,
  model: optional(text),
  /** The same for all dies of one card. */
  card: text,
  memoryKind: word<"dedicated" | "unified">(),
  laneSource: word<LaneSource>(),
  /** Why compute lanes are missing and how to get them. */
  laneHint: optional(text),
  architecture: optional(text),
  driverVersion: optional(text),
  cudaVersion: optional(text),
  firmwareVersion: optional(text),
  serial: optional(text),
  /** As the vendor's own tool prints it. */
  pciBusId: optional(text),
  /** Four hex digits. */
  pciDeviceId: optional(text),
  /** N of `/dev/nvidiaN`. */
  minor: optional(number),
  numaNode: optional(number),
});
export interface DeviceIdentity extends z.infer<typeof deviceIdentitySchema> {}

export const activitySchema = object({
  lanes: optional(perLane),
  smOccupancy: optional(number),
  /** Time in which any graphics or compute work ran. */
  graphicsEngineActive: optional(number),
});
/** What a profiling interface (GPM or DCGM) measures, for a device or a partition. */
export interface Activity extends z.infer<typeof activitySchema> {}

export const throughputSchema = object({
  txBytesPerSecond: optional(number),
  rxBytesPerSecond: optional(number),
});
export interface Throughput extends z.infer<typeof throughputSchema> {}

const nvlinkErrors = byWord(word<NvLinkErrorKind>(), number);
export type NvLinkErrors = z.infer<typeof nvlinkErrors>;

export const nvlinkSchema = object({
  ...throughputSchema.shape,
  links: optional(number),
  linksUp: optional(number),
  /** By link number. A link that is down need not be faulty: many boards leave some or all of them unconnected. */
  states: optional(list(word<NvLinkState>())),
  /** The links that are down now, although this agent has seen them up. Absent when there is none. */
  lostLinks: optional(list(number)),
  /** The driver's own counts by link number, for only the links and kinds that have any. A reset clears them. */
  errorsByLink: optional(byName(nvlinkErrors)),
});
export interface NvLink extends z.infer<typeof nvlinkSchema> {}

export const fabricSchema = object({
  state: word<FabricState>(),
  /** The driver's error, when the state is `failed`. */
  error: optional(text),
  /** The driver's own summary. An H100 gives none. */
  health: optional(word<FabricHealth>()),
  /** Only the conditions on which the driver reports. */
  faults: optional(byWord(word<FabricFault>(), boolean)),
  /** GPUs of one fabric can reach each other when they have the same clique. */
  clique: optional(number),
});
/** A GPU's place in an NVSwitch fabric. */
export interface Fabric extends z.infer<typeof fabricSchema> {}

export const xidEventSchema = object({
  xid: number,
  /** When the agent received it, in Unix milliseconds. The driver gives no time, and is asked once a round. */
  time: number,
  /** 1 for the device's first event since the agent started, and so on. */
  sequence: number,
});
export interface XidEvent extends z.infer<typeof xidEventSchema> {}

export const deviceReadingsSchema = object({
  ...activitySchema.shape,
  /** The vendor's single figure. Never a lane. */
  utilization: optional(number),
  /** The vendor's figure for time in which memory was accessed. Never the `dram` lane. */
  memoryUtilization: optional(number),
  /** Activity of each NPU core, by core number. */
  cores: optional(byName(number)),
  memoryUsedBytes: optional(number),
  memoryTotalBytes: optional(number),
  memoryReservedBytes: optional(number),
  /** For the whole card, and so present on only one of its dies. */
  powerWatts: optional(number),
  powerLimitWatts: optional(number),
  temperatureCelsius: optional(object({ core: optional(number), memory: optional(number) })),
  slowdownCelsius: optional(number),
  clockHertz: optional(object({ core: optional(number), memory: optional(number), video: optional(number) })),
  maxClockHertz: optional(object({ core: optional(number), memory: optional(number) })),
  fanRatio: optional(number),
  /** 0 is the fastest. */
  performanceState: optional(number),
  throttled: optional(byWord(word<ThrottleReason>(), boolean)),
  pcie: optional(
    object({
      ...throughputSchema.shape,
      generation: optional(number),
      maxGeneration: optional(number),
      width: optional(number),
      maxWidth: optional(number),
    }),
  ),
  /** Set where the device reaches its CPU through NVLink-C2C, so that its PCIe link carries no work. */
  cpuLink: optional(word<"c2c">()),
  nvlink: optional(nvlinkSchema),
  /** Absent on a device that is not part of a fabric. */
  fabric: optional(fabricSchema),
  encoder: optional(
    object({ sessions: optional(number), framesPerSecond: optional(number), latencySeconds: optional(number) }),
  ),
  /** Over the device's life, where `counters.eccErrors` starts at the driver's load. */
  lifetimeEccErrors: optional(object({ corrected: optional(number), uncorrected: optional(number) })),
  /** The driver's own count, which a reset of the device clears. */
  eccUncorrectedSinceReset: optional(number),
  remappedRows: optional(
    object({
      corrected: optional(number),
      uncorrected: optional(number),
      pending: optional(boolean),
      failed: optional(boolean),
    }),
  ),
  retiredPages: optional(
    object({ corrected: optional(number), uncorrected: optional(number), pending: optional(boolean) }),
  ),
  /** Readings that only another exporter's names show. They are taken only when asked for; see `ExtraReading`. */
  extras: optional(byName(z.union([number, text]))),
});
export interface DeviceReadings extends z.infer<typeof deviceReadingsSchema> {}

export const deviceCountersSchema = object({
  /** Integrated from `powerWatts` where the driver has no total. */
  energyJoules: optional(number),
  /** Integrated from `utilization`. */
  busySeconds: optional(number),
  /** Integrated from `lanes`. */
  laneActiveSeconds: optional(perLane),
  /** Integrated from `throttled`. */
  throttledSeconds: optional(byWord(word<ThrottleReason>(), number)),
  /** By XID. Kept while the device is down. */
  xidErrors: optional(byName(number)),
  eccErrors: optional(object({ corrected: optional(number), uncorrected: optional(number) })),
  pcieReplays: optional(number),
  nvlinkTxBytes: optional(number),
  nvlinkRxBytes: optional(number),
  nvlinkErrors: optional(nvlinkErrors),
});
/** A source reports the driver's own totals, which may reset. In a snapshot they never go down. */
export interface DeviceCounters extends z.infer<typeof deviceCountersSchema> {}

export const partitionSchema = object({
  ...activitySchema.shape,
  /** The GPU instance id. */
  partition: text,
  /** `1g.10gb`. */
  profile: optional(text),
  /** The `MIG-…` identifiers of its compute instances. */
  uuids: list(text),
  smCount: optional(number),
  memoryUsedBytes: optional(number),
  memoryTotalBytes: optional(number),
  /** Integrated from `lanes`; sources leave it out. */
  laneActiveSeconds: optional(perLane),
});
/** A MIG GPU instance. */
export interface Partition extends z.infer<typeof partitionSchema> {}

export const deviceProcessSchema = object({
  /** As the driver reports it, which may be a PID of another namespace. */
  pid: number,
  /** The executable's name, never a command line. */
  name: optional(text),
  partition: optional(text),
  memoryBytes: optional(number),
  utilization: optional(number),
  encoderUtilization: optional(number),
  decoderUtilization: optional(number),
  /** `Workload.id`, set by the join. */
  workload: optional(text),
  /** A script's base name, a module that Python runs with `-m`, or a compiled program's base name. Never an argument. */
  program: optional(text),
  /** The user's name, or the number where the name is not known. */
  user: optional(text),
  /** Unix milliseconds. */
  startedAt: optional(number),
  /** The same for the ranks of one launcher, and for a program and its workers. It is never used again for another job. */
  job: optional(text),
  /** The host's CPU time that it uses in a second: 1 is one whole core. */
  hostCpuCores: optional(number),
  /** Its resident set. */
  hostMemoryBytes: optional(number),
});
/** One process on one device or partition. */
export interface DeviceProcess extends z.infer<typeof deviceProcessSchema> {}

export const deviceSchema = object({
  ...deviceIdentitySchema.shape,
  ...deviceReadingsSchema.shape,
  /** A device that is down keeps its identity and its XIDs, and has no readings. */
  up: boolean,
  downReason: optional(text),
  /** Set when the device cannot be read because its driver is stuck or late, and nothing speaks against the device itself. */
  downCause: optional(word<"driver">()),
  /** Also given for a device that is down, where the driver still tells. */
  recoveryAction: optional(word<RecoveryAction>()),
  counters: deviceCountersSchema,
  /** When each XID was last seen, in Unix milliseconds. Kept while the device is down. */
  xidLastSeen: optional(byName(number)),
  /** The latest XIDs that came as events of the driver, oldest first. Kept while the device is down. */
  xidEvents: optional(list(xidEventSchema)),
  partitions: optional(list(partitionSchema)),
  /** `undefined` when the list could not be read, `[]` when nothing runs. */
  processes: optional(list(deviceProcessSchema)),
});
export interface Device extends z.infer<typeof deviceSchema> {}
