import type * as z from "zod/mini";
import { engineReadingSchema } from "./engine.ts";
import { boolean, byName, byWord, list, number, object, optional, text, word } from "./fields.ts";
import { podOwnerSchema } from "./pod.ts";
import type { Role, SloState, Stage } from "./words.ts";

export const shareSchema = object({
  uuid: text,
  pids: list(number),
  memoryBytes: optional(number),
  activeRatio: optional(number),
  powerWatts: optional(number),
  activeSeconds: optional(number),
  energyJoules: optional(number),
});
/** A workload's part of one device. The parts of a device add up to at most the device. */
export interface Share extends z.infer<typeof shareSchema> {}

export const workloadSchema = object({
  /** Unique in a snapshot. So is the combination of `name`, `namespace`, `pod` and `container`. */
  id: text,
  /** The `workload` label. */
  name: text,
  kind: word<"pod" | "container" | "slurm" | "process">(),
  namespace: optional(text),
  pod: optional(text),
  container: optional(text),
  shares: list(shareSchema),
});
export interface Workload extends z.infer<typeof workloadSchema> {}

export const podInfoSchema = object({
  namespace: text,
  pod: text,
  owner: optional(podOwnerSchema),
  role: optional(word<Role>()),
  /** Only those on the allow-list. */
  labels: optional(byName(text)),
});
/** A pod that holds or uses a device, or runs an engine. */
export interface PodInfo extends z.infer<typeof podInfoSchema> {}

export const engineRatesSchema = object({
  requestsPerSecond: optional(number),
  promptTokensPerSecond: optional(number),
  generatedTokensPerSecond: optional(number),
  preemptionsPerSecond: optional(number),
  offloadBlocksPerSecond: optional(number),
  onboardBlocksPerSecond: optional(number),
  peerTransfersPerSecond: optional(number),
  peerTransferBytesPerSecond: optional(number),
  /** Failed transfers, failed notifications and expired requests together. */
  peerFailuresPerSecond: optional(number),
  prefixHitRatio: optional(number),
  /** Per generated token. A decode worker has the figure of both roles on this node, and a prefill worker has none. */
  joulesPerToken: optional(number),
  /** How long it has had requests while no token came and its KV usage stayed the same. Absent while it works. */
  standstillSeconds: optional(number),
  /** As many requests ended just before that standstill as it still shows, so its gauges may only be out of date. */
  requestsMayHaveEnded: optional(boolean),
  p95Seconds: optional(byWord(word<Stage>(), number)),
});
/** Recent behaviour, from the differences between an engine's readings. Absent across a restart. */
export interface EngineRates extends z.infer<typeof engineRatesSchema> {}

export const engineSchema = object({
  ...engineReadingSchema.shape,
  role: optional(word<Role>()),
  /** Unique in a snapshot, and the same in the next. */
  id: text,
  endpoint: text,
  namespace: optional(text),
  pod: optional(text),
  /** `Workload.id`. */
  workload: optional(text),
  /** The UUIDs of its devices. */
  devices: list(text),
  /**
   * Why an empty `devices` does not mean that it uses none: its process is not seen on this node (`engine-process`), or
   * a device's processes are not listed or cannot be matched with this node's (`device-processes`).
   */
  devicesUnseen: optional(word<"engine-process" | "device-processes">()),
  memoryBytes: optional(number),
  powerWatts: optional(number),
  activeSeconds: optional(number),
  energyJoules: optional(number),
  /**
   * Why it has devices and no energy: its process serves `several-models`, a limit dropped some of them or of its
   * ranks (`rows-left-out`), or a device has no power reading or cannot be divided among its users (`unmeasured`).
   */
  energyUnknown: optional(word<"several-models" | "rows-left-out" | "unmeasured">()),
  rates: engineRatesSchema,
  /** Present when `--slo` is set. */
  slo: optional(word<SloState>()),
  /** Why `slo` is `unknown`. */
  sloUnknown: optional(object({ detail: text, fix: optional(text) })),
});
/** An engine's reading, joined to where it runs. */
export interface Engine extends z.infer<typeof engineSchema> {}
