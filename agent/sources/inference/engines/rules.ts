import { ENGINE_TABLES } from "./tables/index.ts";
import type { EngineTable, Names, Selector } from "./tables/table.ts";

/** One name in one table, as one source of one figure. */
export interface Rule extends Selector {
  table: EngineTable;
  kind: "gauge" | "counter" | "histogram";
  /** A key of the table's `gauges`, `counters` or `latency`, or the name of a transfer. */
  figure: string;
  /** Of the rules for a figure, the one with the lowest number that has series counts. */
  preference: number;
}

export type HistogramPart = "bucket" | "sum" | "count";

/** What a series of some name feeds. */
export interface Use {
  rule: Rule;
  part?: HistogramPart;
}

function rulesOf(table: EngineTable): Rule[] {
  const transfers = Object.fromEntries((table.transfers ?? []).map(({ name }) => [name, [name]]));
  const rules = (kind: Rule["kind"], figures: Record<string, Names> = {}): Rule[] =>
    Object.entries(figures).flatMap(([figure, names]) =>
      names.map((name, preference) => ({
        ...(typeof name === "string" ? { name } : name),
        table,
        kind,
        figure,
        preference,
      })),
    );
  return [
    ...rules("gauge", table.gauges),
    ...rules("counter", { ...table.counters, ...transfers }),
    ...rules("histogram", table.latency),
  ];
}

const SUFFIXES: Record<Rule["kind"], Record<string, HistogramPart | undefined>> = {
  gauge: { "": undefined },
  counter: { "": undefined, _total: undefined },
  histogram: { _bucket: "bucket", _sum: "sum", _count: "count" },
};

function indexRules(): Map<string, Use[]> {
  const uses = new Map<string, Use[]>();
  for (const rule of ENGINE_TABLES.flatMap(rulesOf)) {
    for (const prefix of rule.table.prefixes) {
      for (const [suffix, part] of Object.entries(SUFFIXES[rule.kind])) {
        const name = prefix + rule.name + suffix;
        uses.set(name, [...(uses.get(name) ?? []), { rule, part }]);
      }
    }
  }
  return uses;
}

/** By the whole name of a series. */
export const USES: ReadonlyMap<string, readonly Use[]> = indexRules();
