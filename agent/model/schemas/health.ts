import type * as z from "zod/mini";
import { boolean, byName, list, number, object, optional, text, word } from "./fields.ts";
import type { FindingKind, HealthAction, Verdict } from "./words.ts";

export const healthReasonSchema = object({
  /** The kind of the finding behind it, or `unreadable` for what keeps the verdict unknown. */
  kind: word<FindingKind | "unreadable">(),
  /** A device's name, a PCI address where the name is not known, or a network port. */
  device: optional(text),
  uuid: optional(text),
  summary: text,
  action: optional(word<HealthAction>()),
  /** When it was first seen, in Unix milliseconds. A stored fault keeps its time across restarts. */
  since: optional(number),
});
export interface HealthReason extends z.infer<typeof healthReasonSchema> {}

export const blindSpotSchema = object({ source: text, summary: text, fix: optional(text) });
/** A place where a fault could be without the verdict knowing of it. */
export interface BlindSpot extends z.infer<typeof blindSpotSchema> {}

export const healthSchema = object({
  verdict: word<Verdict>(),
  /** The most thorough action that any reason asks for. It is `none` unless the verdict is `drain`. */
  action: word<HealthAction>(),
  /** The reason with the most thorough action comes first. */
  reasons: list(healthReasonSchema),
  blindSpots: list(blindSpotSchema),
});
/** Whether the node should take work. */
export interface Health extends z.infer<typeof healthSchema> {}

export const unlistedDeviceSchema = object({
  vendor: text,
  /** The name that it had, or else its PCI address. */
  device: text,
  uuid: optional(text),
  xidErrors: byName(number),
  xidLastSeen: byName(number),
});
/** A device that has XIDs, although no driver has listed it since the agent started. */
export interface UnlistedDevice extends z.infer<typeof unlistedDeviceSchema> {}

export const switchErrorsSchema = object({ pciBusId: text, sxid: number, fatal: boolean, count: number });
/** How often an NVSwitch has reported one SXid since the node booted. */
export interface SwitchErrors extends z.infer<typeof switchErrorsSchema> {}

export const networkPortSchema = object({
  /** `mlx5_0`. */
  adapter: text,
  port: number,
  pciBusId: optional(text),
  /** `InfiniBand`, or `Ethernet` for RoCE. */
  linkLayer: optional(text),
  /** The kernel's word in lower case: `active`, `down`, `init` or `armed`. */
  state: optional(text),
  /** Such as `LinkUp`, `Polling` or `Disabled`. */
  physicalState: optional(text),
  /** Set for a port that is down in normal operation, and is therefore never judged. */
  role: optional(word<"virtual_function" | "switch_management">()),
  rateBytesPerSecond: optional(number),
  receivedBytes: optional(number),
  sentBytes: optional(number),
  /** Ticks of the adapter's clock in which it had data to send and could not. This is congestion and no fault. */
  sendWaitTicks: optional(number),
  /** By the kernel's name for the counter. */
  errors: optional(byName(number)),
});
/** An InfiniBand or RoCE port. Its counters are the adapter's own, and start again when its driver is loaded. */
export interface NetworkPort extends z.infer<typeof networkPortSchema> {}
