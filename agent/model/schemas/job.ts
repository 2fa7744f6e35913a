import type * as z from "zod/mini";
import { list, object, text } from "./fields.ts";
import { shareSchema } from "./workload.ts";

export const jobSchema = object({
  /** The `job` of its processes. */
  id: text,
  /** The program, or else the name, of its process that holds the most device memory. */
  name: text,
  /** `Workload.id` of that process. */
  workload: text,
  shares: list(shareSchema),
});
/** A job that is not in a pod. Several can share one workload, such as all that are named `python`. */
export interface Job extends z.infer<typeof jobSchema> {}
