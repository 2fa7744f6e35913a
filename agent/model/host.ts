export type * from "./schemas/host.ts";
