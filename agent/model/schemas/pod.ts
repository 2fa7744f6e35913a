import type * as z from "zod/mini";
import { object, optional, text } from "./fields.ts";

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
