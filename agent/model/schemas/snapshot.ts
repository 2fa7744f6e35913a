import * as z from "zod/mini";
import { deviceSchema } from "./device.ts";
import { endpointSchema } from "./endpoint.ts";
import { boolean, byName, list, number, object, optional, text, word } from "./fields.ts";
import { findingSchema } from "./finding.ts";
import { healthSchema, networkPortSchema, switchErrorsSchema, unlistedDeviceSchema } from "./health.ts";
import { hostSchema } from "./host.ts";
import { jobSchema } from "./job.ts";
import { allocationAccountSchema, allocationSchema } from "./pod.ts";
import { SNAPSHOT_VERSION, type SourceState } from "./words.ts";
import { engineSchema, podInfoSchema, workloadSchema } from "./workload.ts";

const LATEST_DATE_MS = 8.64e15;

export const noteSchema = object({
  detail: text,
  fix: optional(text),
});
/** Something that is missing, and what would bring it. */
export interface Note extends z.infer<typeof noteSchema> {}

export const driverUseSchema = object({
  /** Calls into the vendor's library since the agent started. */
  calls: number,
  /** The time that those calls took. */
  seconds: number,
  /** The time between two readings of a device. It is longer than the agent's interval while the driver is slow. */
  periodSeconds: number,
});
/** What a source costs the driver that it shares with the user's work. */
export interface DriverUse extends z.infer<typeof driverUseSchema> {}

export const sourceStatusSchema = object({
  source: text,
  state: word<SourceState>(),
  /** What it reads when it is `ok`, and otherwise the cause. */
  detail: optional(text),
  fix: optional(text),
  /** Gaps that are no fault, and limits that were passed. */
  notes: optional(list(noteSchema)),
  /** Set while it has not yet given all that it will. */
  warming: optional(boolean),
  /** Unix milliseconds. */
  lastSuccess: optional(number),
  durationSeconds: optional(number),
  driver: optional(driverUseSchema),
});
export interface SourceStatus extends z.infer<typeof sourceStatusSchema> {}

export const snapshotSchema = object({
  version: z.literal(SNAPSHOT_VERSION),
  /** Unix milliseconds, for display. It can jump. */
  time: number.check(z.gte(0), z.lte(LATEST_DATE_MS)),
  /** `Clock.now()`: milliseconds since the agent started, the time base for rates. It never jumps. */
  at: number,
  agent: object({ version: text, demo: boolean, intervalSeconds: number.check(z.positive()) }),
  host: hostSchema,
  /** By vendor and index. */
  devices: list(deviceSchema),
  workloads: list(workloadSchema),
  /** Absent when there is none. */
  jobs: optional(list(jobSchema)),
  allocations: list(allocationSchema),
  accounts: optional(list(allocationAccountSchema)),
  pods: list(podInfoSchema),
  endpoints: list(endpointSchema),
  engines: list(engineSchema),
  /** Worst first. */
  findings: list(findingSchema),
  sources: list(sourceStatusSchema),
  /** An agent of release 0.1.0 gives none, which means unknown and never ok. */
  health: optional(healthSchema),
  /** By vendor, how many devices its driver should list. */
  expectedDevices: optional(byName(number)),
  unlistedDevices: optional(list(unlistedDeviceSchema)),
  switchErrors: optional(list(switchErrorsSchema)),
  networkPorts: optional(list(networkPortSchema)),
});
/** Everything known about one node at one moment: immutable, plain JSON, and the only input of every view. */
export interface Snapshot extends z.infer<typeof snapshotSchema> {}

export const snapshotHistorySchema = object({
  version: z.literal(SNAPSHOT_VERSION),
  /** Oldest first. */
  snapshots: list(snapshotSchema),
});
/** The body of `/api/v1/history`. */
export interface SnapshotHistory extends z.infer<typeof snapshotHistorySchema> {}
