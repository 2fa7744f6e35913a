// Decides which rows of a server are charged for what its processes use, and in which proportion.
import type { Engine } from "../../model/workload.ts";
import { computes, type Server } from "./servers.ts";

export function keyOf({ engine, model = "", rank = "" }: Pick<Engine, "engine" | "model" | "rank">): string {
  return `${engine}/${rank}/${model}`;
}

/** The rows that do a server's work: not a cache manager, a wrapper, a sleeping model or the same row on a second port. */
export function bearersOf(engines: readonly Engine[]): readonly Engine[] {
  const computing = engines.filter(computes);
  if (computing.length <= 1) return computing;
  const awake = computing.filter((engine) => !engine.asleep);
  const candidates = awake.length > 0 ? awake : computing;
  const generating = candidates.filter((engine) => engine.counters.generatedTokens !== undefined);
  // A model that generates nothing, such as one for embeddings, still uses the devices.
  const isAnotherModel = (row: Engine): boolean =>
    row.model !== undefined &&
    generating.some(({ engine }) => engine === row.engine) &&
    generating.every(({ model }) => model !== undefined && model !== row.model);
  const unique = new Map<string, Engine>();
  for (const engine of generating.length > 0 ? [...generating, ...candidates.filter(isAnotherModel)] : candidates) {
    const other = unique.get(keyOf(engine));
    if (!other || engine.endpoint < other.endpoint) unique.set(keyOf(engine), engine);
  }
  return [...unique.values()];
}

/** A token of one model can cost a hundred times that of another, so no count of tokens divides a device among models. */
export function whyUndivided({ rows }: Server, bearers: readonly Engine[]): Engine["energyUnknown"] {
  if (rows.some(({ endpoint }) => endpoint.enginesLeftOut)) return "rows-left-out";
  return bearers.some(({ model }) => model !== bearers[0]?.model) ? "several-models" : undefined;
}

/** Ranks share by the tokens that they generate. They share evenly while that would give a working rank nothing. */
export function fractionsOf(ranks: readonly Engine[]): number[] {
  const rates = ranks.map((rank) => rank.rates.generatedTokensPerSecond ?? 0);
  const total = rates.reduce((sum, rate) => sum + rate, 0);
  const isWorkUncounted = ranks.some(({ requestsRunning, rates: { generatedTokensPerSecond } }) =>
    requestsRunning ? !generatedTokensPerSecond : generatedTokensPerSecond === undefined,
  );
  return rates.map((rate) => (total === 0 || isWorkUncounted ? 1 / ranks.length : rate / total));
}
