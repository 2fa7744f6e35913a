import type { Device } from "../../agent/model/device.ts";
import type { Endpoint } from "../../agent/model/endpoint.ts";
import type { Engine } from "../../agent/model/workload.ts";
import { counter, gauge, histogram } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { DEVICE_LABELS, deviceLabels, OWNER_LABELS, ownerLabels, withDevices } from "./scopes.ts";

const endpoints: Scope<Endpoint> = {
  labels: ["endpoint"],
  items: (snapshot) => snapshot.endpoints,
  values: ({ endpoint }) => [endpoint],
};

const engines: Scope<Engine> = {
  labels: ["endpoint", "engine", "model", "rank", ...OWNER_LABELS],
  items: (snapshot) => snapshot.engines,
  values({ endpoint, engine, model, rank, namespace, pod, workload }, snapshot) {
    const container = pod && snapshot.workloads.find(({ id }) => id === workload)?.container;
    return [endpoint, engine, model, rank, ...ownerLabels({ namespace, pod, container })];
  },
};

const placements: Scope<{ item: { engine: Engine }; device: Device }> = {
  labels: [...engines.labels, ...DEVICE_LABELS],
  items: (snapshot) =>
    withDevices(
      snapshot,
      snapshot.engines.flatMap((engine) => engine.devices.map((uuid) => ({ uuid, engine }))),
    ),
  values: ({ item, device }, snapshot) => [...engines.values(item.engine, snapshot), ...deviceLabels(device)],
};

export const ENGINE_FAMILIES: Family[] = [
  ...familiesOf(endpoints, [
    gauge("endpoint_up", "1 when the endpoint's last reading succeeded.", (e) => e.up),
    gauge("endpoint_malformed_lines", "Lines of the last reading that were skipped.", (e) => e.malformedLines),
  ]),
  ...familiesOf(placements, [gauge("engine_device_info", "The engine runs on this device.", () => 1)]),
  ...familiesOf(engines, [
    gauge("engine_info", "An engine, and whether it prefills, decodes or does both.", {
      labels: ["role"],
      read: (e, emit) => emit(1, [e.role]),
    }),
    gauge("kv_usage_ratio", "Part of the KV cache that requests hold.", (e) => e.kvUsage),
    gauge("kv_used_blocks", "KV blocks that requests hold.", (e) => e.kvUsedBlocks),
    gauge("kv_capacity_blocks", "KV blocks on the device.", (e) => e.kvCapacityBlocks),
    gauge("kv_capacity_tokens", "Tokens that fit in the KV cache.", (e) => e.kvCapacityTokens),
    gauge("kv_block_size_tokens", "Tokens in one KV block.", (e) => e.kvBlockSizeTokens),
    counter("kv_transfer_blocks_total", "KV blocks moved between tiers.", {
      labels: ["from", "to"],
      read(e, emit) {
        for (const { from, to, blocks } of e.kvTransfers ?? []) emit(blocks, [from, to]);
      },
    }),
    counter("kv_transfer_requests_total", "Requests to move KV blocks off or onto the device.", {
      by: "direction",
      of: ({ counters }) => ({ offload: counters.offloadRequests, onboard: counters.onboardRequests }),
    }),
    counter("kv_matched_tokens_total", "Tokens found in an offload tier.", (e) => e.counters.matchedTokens),
    counter(
      "kv_prefix_query_tokens_total",
      "Tokens looked up in the prefix cache.",
      (e) => e.counters.prefixQueryTokens,
    ),
    counter("kv_prefix_hit_tokens_total", "Tokens found in the prefix cache.", (e) => e.counters.prefixHitTokens),
    counter("engine_preemptions_total", "Requests set aside for lack of KV blocks.", (e) => e.counters.preemptions),
    gauge("engine_requests_running", "Requests being served.", (e) => e.requestsRunning),
    gauge("engine_requests_waiting", "Requests in the queue.", (e) => e.requestsWaiting),
    counter("engine_requests_total", "Requests, as the engine counts them.", (e) => e.counters.requests),
    counter("engine_prompt_tokens_total", "Prompt tokens, as the engine counts them.", (e) => e.counters.promptTokens),
    counter(
      "engine_generated_tokens_total",
      "Generated tokens, as the engine counts them.",
      (e) => e.counters.generatedTokens,
    ),
    gauge("engine_memory_used_bytes", "Device memory that the engine's processes hold.", (e) => e.memoryBytes),
    counter("engine_active_seconds_total", "The engine's part of its devices' busy time.", (e) => e.activeSeconds),
    counter("engine_energy_joules_total", "The engine's part of its devices' energy.", (e) => e.energyJoules),
    histogram("engine_latency_seconds", "Latency of one stage, in the engine's own buckets.", {
      by: "stage",
      of: (e) => e.latency,
    }),
    gauge("engine_slo_state", "1 for the current state against --slo.", {
      by: "state",
      of: ({ slo }) => slo && { met: slo === "met", violated: slo === "violated", unknown: slo === "unknown" },
    }),
  ]),
];
