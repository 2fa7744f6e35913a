import { surest } from "../../../model/engine.ts";
import type { Figures } from "./figures.ts";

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
 * total of all, except for settings, which each candidate gets.
 */
function joinUnlabelled(all: Figures[]): Figures[] {
  const narrowest = all.filter((one) => !all.some((other) => covers(one, other)));
  return all.filter((wide) => {
    const candidates = narrowest.filter((narrow) => covers(wide, narrow));
    for (const narrow of candidates) fill(narrow, wide, (figure) => candidates.length === 1 || SETTINGS.has(figure));
    if (candidates.length <= 1) return candidates.length === 0;
    for (const figure of SETTINGS) wide.values.delete(figure);
    return wide.values.size > 0;
  });
}

/** Ranks that all report one capacity report their total, so each has its part of it. */
function divideCapacity(all: Figures[]): Figures[] {
  const sharing = all.filter(({ table, rank }) => table.ranksShareCapacity && rank !== undefined);
  const total = sharing[0]?.values.get("kvCapacityBlocks");
  const repeated = sharing.every(
    ({ values, model }) => values.get("kvCapacityBlocks") === total && model === sharing[0]?.model,
  );
  if (typeof total === "number" && repeated) {
    for (const { values } of sharing) values.set("kvCapacityBlocks", Math.round(total / sharing.length));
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

/** Leaves each figure of an endpoint in exactly one place. */
export function merge(all: Figures[]): Figures[] {
  return unwrap(divideCapacity(joinUnlabelled(all.filter(({ values }) => values.size > 0))));
}
