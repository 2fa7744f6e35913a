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
  requests: "`engine_requests_total`",
  promptTokens: "`engine_prompt_tokens_total`",
  generatedTokens: "`engine_generated_tokens_total`",
  preemptions: "`engine_preemptions_total`",
  prefixQueryTokens: "`kv_prefix_query_tokens_total`",
  prefixHitTokens: "`kv_prefix_hit_tokens_total`",
  matchedTokens: "`kv_matched_tokens_total`",
  offloadRequests: "`kv_transfer_requests_total`, `offload`",
  onboardRequests: "`kv_transfer_requests_total`, `onboard`",
};

const code = (text: string | number): string => `\`${text}\``;

function theirs(names: Names): string {
  const one = (name: Names[number]): string => {
    if (typeof name === "string") return code(name);
    if (name.label) return `label ${code(name.label)} of ${code(name.name)}`;
    return code(name.where ? `${name.name}{${name.where[0]}="${name.where[1]}"}` : name.name);
  };
  return names.map(one).join(", else ");
}

function mapping({ title, prefixes, gauges, counters, transfers = [], latency = {} }: EngineTable): string {
  const rows = [
    ...Object.entries({ ...gauges, ...counters }).map(([figure, names]) => [OURS[figure as Figure], theirs(names)]),
    ...transfers.map(({ from, to, name }) => [`\`kv_transfer_blocks_total\`, ${from} to ${to}`, code(name)]),
    ...Object.entries(latency).map(([stage, names]) => [`\`engine_latency_seconds\`, ${code(stage)}`, theirs(names)]),
  ];
  return `### ${title}\n\n${markdownTable(["Ours", `Theirs, after ${prefixes.map(code).join(" or ")}`], rows)}`;
}

function port({ flags = [], variable, defaults, path }: PortRule): string {
  const sources = [...flags.map(code), ...(variable ? [code(variable)] : []), defaults.join(" or ")];
  return sources.join(", else ") + (path ? `, at ${code(path)}` : "");
}

function overview({ title, engine, programs, guestPort }: EngineTable): string[] {
  const rules = [...programs.map((program) => program.port), guestPort].filter((rule) => rule !== undefined);
  const enable = rules.find((rule) => rule.enable)?.enable?.replace(/--\S+|\w+=\w+|\w+: \w+/, code);
  return [title, code(engine), rules.map(port).join("; ") || "that of its engine", enable ?? ""];
}

export const generate: Generator = () => ({
  "docs/engines.md": withBlocks("docs/engines.md", {
    engines: markdownTable(["Engine", "`engine` label", "Port", "To turn metrics on"], ENGINE_TABLES.map(overview)),
    mappings: ENGINE_TABLES.map(mapping).join("\n\n"),
  }),
});
