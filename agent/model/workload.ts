export type * from "./schemas/job.ts";
export type { SloState } from "./schemas/words.ts";
export type * from "./schemas/workload.ts";
