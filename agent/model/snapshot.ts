export type * from "./schemas/snapshot.ts";
export { SNAPSHOT_VERSION, SOURCE_STATES, type SourceState } from "./schemas/words.ts";
