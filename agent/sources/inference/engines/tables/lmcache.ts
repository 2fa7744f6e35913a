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

const SERVER = /^(?:lmcache server$|lmcache\.v1\.multiprocess\.\w*server )/;

export const lmcacheServer: EngineTable = {
  engine: "lmcache",
  title: "LMCache's multiprocess server",
  kind: "cache",
  programs: [
    // Its --port takes ZMQ messages, and is spared like any other port of an engine.
    { pattern: SERVER, port: { flags: ["--prometheus-port"], defaults: [9090] } },
    // Later versions serve their metrics on the port of their HTTP API.
    { pattern: SERVER, port: { flags: ["--http-port"], defaults: [8080], isOptional: true } },
  ],
  prefixes: ["lmcache_mp_"],
  modelLabels: ["model_name"],
  counters: {
    offloadRequests: ["num_finished_stores", "sm_write_requests"],
    onboardRequests: ["num_finished_retrieves", "sm_read_requests"],
    matchedTokens: ["lookup_hit_tokens"],
  },
};
