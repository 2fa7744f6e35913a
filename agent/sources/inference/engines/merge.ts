import { surest } from "../../../model/engine.ts";
import { type Figures, numberOf } from "./figures.ts";
import { ENGINE_TABLES } from "./tables/index.ts";

/** True of each rank and model that the series stands for, where a count would be their total. */
const SETTINGS = new Set(["kvCapacityBlocks", "kvBlockSizeTokens", "kvCapacityTokens", "stateBlockSize"]);

function fill(target: Figures, source: Figures, wanted: (figure: string) => boolean): void {
  for (const [figure, value] of source.values) {
    if (!target.values.has(figure) && wanted(figure)) target.values.set(figure, value);
  }
  target.role = surest(target.role, source.role);
}

function covers(wide: Figures, narrow: Figures): boolean {
  return (
    wide !== narrow &&
    wide.table === narrow.table &&
    (wide.model ?? narrow.model) === narrow.model &&
    (wide.rank ?? narrow.rank) === narrow.rank
  );
}

/**
 * Some series lack the model or the rank. With one candidate they belong to it. With several they stay apart, as the
 * total of all, except for settings, which each candidate gets, and for what the candidates report themselves.
 */
function joinUnlabelled(all: Figures[]): Figures[] {
  const narrowest = all.filter((one) => !all.some((other) => covers(one, other)));
  return all.filter((wide) => {
    const candidates = narrowest.filter((narrow) => covers(wide, narrow));
    for (const narrow of candidates) fill(narrow, wide, (figure) => candidates.length === 1 || SETTINGS.has(figure));
    if (candidates.length <= 1) return candidates.length === 0;
    for (const figure of wide.values.keys()) {
      if (candidates.some(({ values }) => values.has(figure))) wide.values.delete(figure);
    }
    return wide.values.size > 0;
  });
}

/** Ranks that all report one capacity report their total, so each has its part of it. */
function divideCapacity(all: Figures[]): Figures[] {
  const sharing = all.filter(({ table, rank }) => table.ranksShareCapacity && rank !== undefined);
  const total = sharing[0]?.values.get("kvCapacityBlocks");
  const repeated = sharing.every(
    (one) => numberOf(one, "kvCapacityBlocks") === total?.amount && one.model === sharing[0]?.model,
  );
  if (typeof total?.amount === "number" && repeated) {
    const part = { amount: Math.round(total.amount / sharing.length), rule: total.rule };
    for (const { values } of sharing) values.set("kvCapacityBlocks", part);
  }
  return all;
}

/** A wrapper and the engine inside it describe the same requests, and the engine knows them better. */
function unwrap(all: Figures[]): Figures[] {
  const inner = all.filter(({ table }) => table.kind === undefined);
  if (inner.length === 0) return all;
  const reported = new Set(inner.flatMap(({ values }) => [...values.keys()]));
  const wrappers = all.filter(({ table }) => table.kind === "wrapper");
  for (const wrapper of wrappers) {
    const same = inner.filter(({ model, rank }) => model === wrapper.model && rank === wrapper.rank);
    const [target] = inner.length === 1 && wrappers.length === 1 ? inner : same;
    if (target) fill(target, wrapper, (figure) => !reported.has(figure));
    for (const engine of inner) engine.role = surest(engine.role, wrapper.role);
  }
  return all.filter((one) => !wrappers.includes(one));
}

const BY_PRECEDENCE = ENGINE_TABLES.toSorted((a, b) => (a.imitated ?? 0) - (b.imitated ?? 0));

function precedenceOf({ table }: Figures): number {
  return BY_PRECEDENCE.indexOf(table);
}

function mayBeOneModel(a: Figures, b: Figures): boolean {
  return a.model === undefined || b.model === undefined || a.model === b.model;
}

/** One server can describe a model in two dialects, such as its own and vLLM's for the sake of routers. */
function joinDialects(all: Figures[]): Figures[] {
  const computing = all.filter(({ table }) => table.kind === undefined);
  if (computing.every(({ table }) => table === computing[0]?.table)) return all;
  const repeats = new Set<Figures>();
  for (const other of computing.toSorted((a, b) => precedenceOf(a) - precedenceOf(b))) {
    const own = computing.filter(
      (one) => precedenceOf(one) < precedenceOf(other) && !repeats.has(one) && mayBeOneModel(one, other),
    );
    const [first] = own;
    if (!first) continue;
    repeats.add(other);
    const siblings = computing.filter(({ table, model }) => table === other.table && model === other.model);
    const target = own.length === 1 && siblings.length === 1 ? first : own.find(({ rank }) => rank === other.rank);
    if (!target) continue;
    // A row without a rank holds the total of all ranks, so a figure that it has is in no rank as well.
    fill(target, other, (figure) => !own.some(({ rank, values }) => values.has(figure) && !(rank && target.rank)));
    target.model ??= other.model;
  }
  return all.filter((one) => !repeats.has(one));
}

function isConvincing({ table, values }: Figures): boolean {
  return values.size > 0 && (table.signature?.figures?.some((figure) => values.has(figure)) ?? true);
}

/** Leaves each figure of an endpoint in exactly one place. */
export function merge(all: Figures[]): Figures[] {
  return unwrap(joinDialects(divideCapacity(joinUnlabelled(all.filter(isConvincing)))));
}
