export * from "./identity.ts";
export type * from "./infra.ts";
export * from "./picture.ts";
export type * from "./serving.ts";
export * from "./sources.ts";
export type * from "./traffic.ts";
