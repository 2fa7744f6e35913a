import type { RoleSign } from "../../../model/engine.ts";
import { type Amount, largestOf, sumOf } from "./amounts.ts";
import type { Group } from "./collect.ts";
import { otherQueuesOf, type Rule } from "./rules.ts";
import type { SteadySums } from "./steady-sums.ts";
import type { EngineTable } from "./tables/table.ts";

/** A figure's value, and the rule that found it. */
export interface Found {
  amount: Amount;
  rule: Rule;
}

/** What one engine, model and rank reported, under our names. */
export interface Figures {
  table: EngineTable;
  model?: string;
  rank?: string;
  role?: RoleSign;
  values: Map<string, Found>;
}

export function numberOf({ values }: Figures, figure: string): number | undefined {
  const amount = values.get(figure)?.amount;
  return typeof amount === "number" ? amount : undefined;
}

function addOtherQueues(figures: Figures): void {
  const { table, values } = figures;
  for (const queue of Object.keys(otherQueuesOf(table))) {
    const found = values.get(queue);
    if (!found) continue;
    const amount = (numberOf(figures, "requestsWaiting") ?? 0) + (numberOf(figures, queue) ?? 0);
    values.set("requestsWaiting", { amount, rule: found.rule });
    values.delete(queue);
  }
}

export function figuresOf({ key, table, model, rank, role, tallies }: Group, sums: SteadySums): Figures {
  const figures: Figures = { table, model, rank, role, values: new Map() };
  for (const tally of [...tallies.values()].sort((a, b) => a.rule.preference - b.rule.preference)) {
    const { rule } = tally;
    if (figures.values.has(rule.figure)) continue;
    const terms = tally.terms();
    let amount: Amount | undefined;
    if (rule.kind !== "gauge") amount = sums.sum(`${key} ${rule.preference}`, terms);
    else amount = rule.adds ? sumOf(terms.values()) : largestOf(terms.values());
    if (typeof amount === "number") amount *= rule.scale ?? 1;
    if (amount !== undefined) figures.values.set(rule.figure, { amount, rule });
  }
  addOtherQueues(figures);
  return figures;
}
