import { ENGINE_TABLES } from "./tables/index.ts";
import { ADDED_GAUGES, type EngineTable, type Names, type Selector } from "./tables/table.ts";

/** One name in one table, under one of that table's prefixes, as one source of one figure. */
export interface Rule extends Selector {
  table: EngineTable;
  prefix: string;
  kind: "gauge" | "counter" | "histogram";
  /** A key of the table's `gauges`, `counters` or `latency`, the name of a transfer, or one of its other queues. */
  figure: string;
  /** Whether the figure is the sum of its parts, and not the largest of them. */
  adds: boolean;
  /** Of the rules for a figure, the one with the lowest number that has series counts. */
  preference: number;
}

export type HistogramPart = "bucket" | "sum" | "count";

/** What a series of some name feeds. */
export interface Use {
  rule: Rule;
  part?: HistogramPart;
}

/** The figures that hold a table's `otherQueues`. */
export function otherQueuesOf({ otherQueues = [] }: EngineTable): Record<string, Names> {
  return Object.fromEntries(otherQueues.map((names, index) => [`queue ${index}`, names]));
}

function rulesOf(table: EngineTable): Rule[] {
  const transfers = Object.fromEntries((table.transfers ?? []).map(({ name }) => [name, [name]]));
  const queues = otherQueuesOf(table);
  const rules: Rule[] = [];
  const add = (kind: Rule["kind"], figures: Record<string, Names> = {}): void => {
    for (const [figure, names] of Object.entries(figures)) {
      const adds = kind !== "gauge" || figure in queues || ADDED_GAUGES.some((gauge) => gauge === figure);
      for (const name of names) {
        const selector = typeof name === "string" ? { name } : name;
        // Each prefix has a rule of its own, so that a server which writes both spellings is not counted twice.
        for (const prefix of table.prefixes) {
          rules.push({ ...selector, table, prefix, kind, figure, adds, preference: rules.length });
        }
      }
    }
  };
  add("gauge", { ...table.gauges, ...queues });
  add("counter", { ...table.counters, ...transfers });
  add("histogram", table.latency);
  return rules;
}

const SUFFIXES: Record<Rule["kind"], Record<string, HistogramPart | undefined>> = {
  gauge: { "": undefined },
  counter: { "": undefined, _total: undefined },
  histogram: { _bucket: "bucket", _sum: "sum", _count: "count" },
};

function indexRules(): Map<string, Use[]> {
  const uses = new Map<string, Use[]>();
  for (const rule of ENGINE_TABLES.flatMap(rulesOf)) {
    for (const [suffix, part] of Object.entries(SUFFIXES[rule.kind])) {
      const name = rule.prefix + rule.name + suffix;
      uses.set(name, [...(uses.get(name) ?? []), { rule, part }]);
    }
  }
  return uses;
}

/** By the whole name of a series. */
export const USES: ReadonlyMap<string, readonly Use[]> = indexRules();
