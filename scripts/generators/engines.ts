import { ENGINE_TABLES } from "../../agent/sources/inference/engines/tables/index.ts";
import type { EngineTable, Names, PortRule } from "../../agent/sources/inference/engines/tables/table.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

type Figure = keyof NonNullable<EngineTable["gauges"]> | keyof NonNullable<EngineTable["counters"]>;

const OURS: Record<Figure, string> = {
  kvUsage: "`kv_usage_ratio`",
  kvUsedBlocks: "`kv_used_blocks`",
  kvCapacityBlocks: "`kv_capacity_blocks`",
  kvBlockSizeTokens: "`kv_block_size_tokens`",
  kvCapacityTokens: "`kv_capacity_tokens`",
  kvUsedTokens: "Tokens in use",
  stateBlockSize: "Sign of a hybrid model",
  connectorUse: "Sign of a KV connector",
  requestsRunning: "`engine_requests_running`",
  requestsWaiting: "`engine_requests_waiting`",
  requestsAwaitingKv: "Requests that wait for KV blocks",
  slots: "`engine_slots`",
  awake: "`engine_asleep`, inverted",
  requests: "`engine_requests_total`",
  promptTokens: "`engine_prompt_tokens_total`",
  generatedTokens: "`engine_generated_tokens_total`",
  progress: "Sign of work, for `engine_stalled`",
  preemptions: "`engine_preemptions_total`",
  prefixQueryTokens: "`kv_prefix_query_tokens_total`",
  prefixHitTokens: "`kv_prefix_hit_tokens_total`",
  matchedTokens: "`kv_matched_tokens_total`",
  offloadRequests: "`kv_transfer_requests_total`, `offload`",
  onboardRequests: "`kv_transfer_requests_total`, `onboard`",
  peerTransfers: "`kv_peer_transfers_total`",
  peerTransferBytes: "`kv_peer_transfer_bytes_total`",
  peerTransferSeconds: "`kv_peer_transfer_seconds_total`",
  peerTransferFailures: "`kv_peer_failures_total`, `transfer`",
  peerNotificationFailures: "`kv_peer_failures_total`, `notification`",
  peerExpiredRequests: "`kv_peer_failures_total`, `expired`",
};

const code = (text: string | number): string => `\`${text}\``;

function theirs(names: Names): string {
  const one = (name: Names[number]): string => {
    if (typeof name === "string") return code(name);
    if (name.label) return `label ${code(name.label)} of ${code(name.name)}`;
    const series = code(name.where ? `${name.name}{${name.where[0]}="${name.where[1]}"}` : name.name);
    return name.atEnd ? `${series}, which rises when a request ends` : series;
  };
  return names.map(one).join(", else ");
}

function mapping(table: EngineTable): string[] {
  const { title, prefixes, gauges, otherQueues = [], counters, transfers = [], latency = {} } = table;
  if (prefixes.length === 0) return [];
  const spelling = prefixes[0] === "" ? "without a prefix" : `after ${prefixes.map(code).join(" or ")}`;
  const original = ENGINE_TABLES.find((other) => other.counters === counters);
  if (original !== table) return [`### ${title}\n\nThe names are those of ${original?.title}, ${spelling}.`];
  const rows = [
    ...Object.entries({ ...gauges, ...counters }).map(([figure, names]) => [OURS[figure as Figure], theirs(names)]),
    ...otherQueues.map((names) => ["Added to `engine_requests_waiting`", theirs(names)]),
    ...transfers.map(({ from, to, name }) => [`\`kv_transfer_blocks_total\`, ${from} to ${to}`, code(name)]),
    ...Object.entries(latency).map(([stage, names]) => [`\`engine_latency_seconds\`, ${code(stage)}`, theirs(names)]),
  ];
  return [`### ${title}\n\n${markdownTable(["Ours", `Theirs, ${spelling}`], rows)}`];
}

function port({ flags = [], variable, defaults, path }: PortRule): string {
  const sources = [...flags.map(code), ...(variable ? [code(variable)] : []), defaults.join(" or ")];
  return sources.filter(Boolean).join(", else ") + (path ? `, at ${code(path)}` : "");
}

function overview({ title, engine, programs, guestPort, isHost }: EngineTable): string[] {
  const rules = [...programs.map((program) => program.port), guestPort].filter((rule) => rule !== undefined);
  const enable = rules.find((rule) => rule.enable)?.enable?.replace(/--\S+|\w+=\w+|\w+: \w+/, code);
  const label = isHost ? "that of each replica" : code(engine);
  return [title, label, rules.map(port).join("; ") || "that of its engine or of Ray", enable ?? ""];
}

export const generate: Generator = () => ({
  "docs/engines.md": withBlocks("docs/engines.md", {
    engines: markdownTable(["Engine", "`engine` label", "Port", "To turn metrics on"], ENGINE_TABLES.map(overview)),
    mappings: ENGINE_TABLES.flatMap(mapping).join("\n\n"),
  }),
});
