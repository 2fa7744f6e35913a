import type { Device } from "../../agent/model/device.ts";
import type { Endpoint, PickerFigure } from "../../agent/model/endpoint.ts";
import type { Engine } from "../../agent/model/workload.ts";
import { counter, gauge, histogram, type UnboundFamily } from "./define.ts";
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

/** The series of one of the endpoint picker's figures. */
function picked(
  figure: PickerFigure["figure"],
  ...labels: ("pool" | "server" | "model")[]
): Pick<UnboundFamily<Endpoint>, "labels" | "read"> {
  return {
    labels,
    read({ picker = [] }, emit) {
      for (const one of picker) {
        if (one.figure !== figure) continue;
        emit(
          one.value,
          labels.map((label) => one[label]),
        );
      }
    },
  };
}

export const ENGINE_FAMILIES: Family[] = [
  ...familiesOf(endpoints, [
    gauge("endpoint_up", "1 when the endpoint's last reading succeeded.", (e) => e.up),
    gauge("endpoint_malformed_lines", "Lines of the last reading that were skipped.", (e) => e.malformedLines),
    gauge("picker_ready_servers", "Model servers that an endpoint picker can choose.", picked("readyServers", "pool")),
    gauge("picker_average_requests_waiting", "Mean queue of the pool's servers.", picked("averageWaiting", "pool")),
    gauge("picker_average_kv_usage_ratio", "Mean KV usage of the pool's servers.", picked("averageKvUsage", "pool")),
    gauge(
      "picker_saturation_ratio",
      "How full the picker finds the pool. 1 also stands for an empty pool or stale figures.",
      picked("saturation", "pool"),
    ),
    gauge("picker_requests_held", "Requests that flow control holds back.", picked("heldRequests", "pool")),
    gauge(
      "picker_server_requests_waiting",
      "One server's queue, as the picker sees it.",
      picked("serverWaiting", "pool", "server"),
    ),
    counter("picker_picks_total", "Requests that the picker sent to this server.", picked("picks", "server")),
    counter("picker_requests_total", "Requests that reached the picker.", picked("requests", "model")),
    counter(
      "picker_request_errors_total",
      "Requests that failed, as the picker counts them.",
      picked("errors", "model"),
    ),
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
    counter("kv_peer_transfers_total", "KV transfers between prefill and decode.", (e) => e.counters.peerTransfers),
    counter("kv_peer_transfer_bytes_total", "Bytes of those transfers.", (e) => e.counters.peerTransferBytes),
    counter("kv_peer_transfer_seconds_total", "Time that those transfers took.", (e) => e.counters.peerTransferSeconds),
    counter("kv_peer_failures_total", "Failed KV transfers and notifications, and requests whose blocks expired.", {
      by: "kind",
      of: ({ counters }) => ({
        transfer: counters.peerTransferFailures,
        notification: counters.peerNotificationFailures,
        expired: counters.peerExpiredRequests,
      }),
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
    gauge("engine_requests_waiting", "Requests in any of its queues.", (e) => e.requestsWaiting),
    gauge("engine_slots", "The most requests that it runs at once.", (e) => e.slots),
    gauge("engine_asleep", "1 while it has put its model aside.", (e) => e.asleep),
    counter("engine_requests_total", "Requests, as the engine counts them.", (e) => e.counters.requests),
    counter("engine_prompt_tokens_total", "Prompt tokens, as the engine counts them.", (e) => e.counters.promptTokens),
    counter(
      "engine_generated_tokens_total",
      "Generated tokens, as the engine counts them.",
      (e) => e.counters.generatedTokens,
    ),
    gauge("engine_memory_used_bytes", "Device memory that the engine's processes hold.", (e) => e.memoryBytes),
    gauge("engine_model_memory_bytes", "Memory that the engine says its model takes, on the devices and on the host.", {
      by: "tier",
      of: ({ modelBytes, modelDeviceBytes: device }) => {
        if (modelBytes === undefined || device === undefined) return undefined;
        return { device, host: Math.max(0, modelBytes - device) };
      },
    }),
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
