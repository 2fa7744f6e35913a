import { total } from "../stats/lists.ts";
import type { Step } from "./steps.ts";

function fraction(part: number | undefined, whole: number | undefined): number | undefined {
  return part !== undefined && whole ? Math.min(1, part / whole) : undefined;
}

/** The share of prompt tokens that were cached, by the engines' own counters. A decode engine's hits would count a prompt a second time. */
export function countedHits({ readings }: Step): number | undefined {
  const all = readings?.engines ?? [];
  const prefilling = all.some(({ role }) => role === "prefill") ? all.filter(({ role }) => role !== "decode") : all;
  const engines = prefilling.filter(({ prefixHitTokens }) => prefixHitTokens !== undefined);
  return fraction(
    total(engines.map((engine) => engine.prefixHitTokens)),
    total(engines.map((engine) => engine.prefixQueryTokens ?? engine.promptTokens)),
  );
}

/** The same by the usage reports. vLLM leaves the count out when it is 0, so one report of it in the experiment is enough. */
export function reportedHits({ rows }: Step, own: readonly Step[]): number | undefined {
  if (!reportsCache(own)) return undefined;
  return fraction(
    total(rows.map(({ cachedTokens }) => cachedTokens ?? 0)),
    total(rows.map(({ promptTokens }) => promptTokens)),
  );
}

export function reportsCache(own: readonly Step[]): boolean {
  return own.some(({ rows }) => rows.some(({ cachedTokens }) => cachedTokens !== undefined));
}
