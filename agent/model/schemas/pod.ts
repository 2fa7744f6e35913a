import type * as z from "zod/mini";
import { number, object, optional, text } from "./fields.ts";

export const podOwnerSchema = object({
  /** `Deployment`, `StatefulSet`, `Job`, … */
  kind: text,
  name: text,
});
export interface PodOwner extends z.infer<typeof podOwnerSchema> {}

export const allocationSchema = object({
  uuid: text,
  /** `Partition.partition`, or a range of NPU cores such as `0-1`. */
  partition: optional(text),
  namespace: text,
  pod: text,
  container: text,
  /** `nvidia.com/gpu`, or a DRA driver's name. */
  resource: text,
});
/** The kubelet gave this device, or this partition of it, to this container. */
export interface Allocation extends z.infer<typeof allocationSchema> {}

export const allocationAccountSchema = object({
  uuid: text,
  partition: optional(text),
  namespace: text,
  pod: text,
  container: text,
  /** The `Snapshot.at` of the round in which the agent first saw the allocation. */
  openedAt: number,
  /** In whole-device equivalents, as are the next two, which are parts of it. */
  seconds: number,
  /** Absent until the pod's work has been measured once. */
  idleSeconds: optional(number),
  unmeasuredSeconds: number,
  /** The energy of the part that was held, used or not. */
  energyJoules: optional(number),
});
/** The totals of one allocation. They stay for a while after it has ended, so that they can be scraped. */
export interface AllocationAccount extends z.infer<typeof allocationAccountSchema> {}
