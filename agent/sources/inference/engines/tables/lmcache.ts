import type { EngineTable } from "./table.ts";

export const lmcache: EngineTable = {
  engine: "lmcache",
  title: "LMCache",
  kind: "cache",
  programs: [],
  prefixes: ["lmcache:", "lmcache_"],
  modelLabels: ["served_model_name", "model_name"],
  // Each tensor-parallel worker stores and retrieves its slice of the same requests.
  replicaLabels: ["worker_id", "role"],
  counters: {
    offloadRequests: ["num_store_requests"],
    onboardRequests: ["num_retrieve_requests"],
    matchedTokens: ["num_hit_tokens"],
  },
};
