// The wording with which every comparison of two runs begins.
import { formatPercent } from "../../common/text/format.ts";
import type { Callout } from "./model.ts";

/** A figure that differs between two runs. The caller has made sure that the difference is more than noise. */
export interface Change {
  /** What was measured and where, as the subject of a sentence: "throughput at concurrency 16". */
  figure: string;
  before: number;
  after: number;
  better: "higher" | "lower";
  /** Writes a value with its unit. */
  format(value: number): string;
  /** The figure is what the run was made for, such as its throughput or duration, and not a detail of it. */
  isKey?: boolean;
  /** Of the changes that have one group and one direction, only the largest is spelled out. */
  group?: string;
}

/** A key figure leads from this factor on, even where a detail changed more: under overload, details change wildly. */
const NOTABLE_FACTOR = 1.1;
/** From this factor on, "3×" is easier to take in than "by 200%". */
const MULTIPLE_FROM = 2;

/** How many times the larger value holds the smaller one. It is infinite for a change from or to 0. */
function factorOf({ before, after }: Change): number {
  return before > 0 && after > 0 ? Math.max(after / before, before / after) : Number.POSITIVE_INFINITY;
}

function isImprovement({ before, after, better }: Change): boolean {
  return better === "higher" ? after > before : after < before;
}

function leads(change: Change): boolean {
  return change.isKey === true && factorOf(change) >= NOTABLE_FACTOR;
}

function byImportance(a: Change, b: Change): number {
  if (leads(a) !== leads(b)) return leads(a) ? -1 : 1;
  return factorOf(a) === factorOf(b) ? 0 : factorOf(b) - factorOf(a);
}

/** `throughput rose 2×, from 400 tokens/s to 800 tokens/s` */
function inWords(change: Change): string {
  const { figure, before, after } = change;
  const factor = factorOf(change);
  const moved = `${figure} ${after > before ? "rose" : "fell"}`;
  const values = `from ${change.format(before)} to ${change.format(after)}`;
  if (!Number.isFinite(factor)) return `${moved} ${values}`;
  if (factor < MULTIPLE_FROM) return `${moved} by ${formatPercent(Math.abs(after / before - 1))}, ${values}`;
  return `${moved} ${Number(factor.toPrecision(factor < 10 ? 2 : 3))}×, ${values}`;
}

/** One sentence for each group. `ranked` starts with the most important change. */
function sentencesOf(verdict: string, ranked: readonly Change[]): string[] {
  const groups = new Map<string | Change, { largest: Change; others: number }>();
  for (const change of ranked) {
    const key = change.group ?? change;
    const group = groups.get(key);
    if (group) group.others++;
    else groups.set(key, { largest: change, others: 0 });
  }
  return [...groups.values()].map(
    ({ largest, others }) => `${verdict}: ${inWords(largest)}${others > 0 ? ` (and ${others} more like it)` : ""}.`,
  );
}

/**
 * The main change, then the other regressions, then the other improvements, each from the most important down. Call this
 * only when something was compared, since no changes read as "nothing got better or worse".
 */
export function changeSentences(changes: readonly Change[]): string[] {
  const ranked = changes.filter(({ before, after }) => before !== after).sort(byImportance);
  const [main] = ranked;
  if (!main) return ["None of the figures that were compared got measurably better or worse."];
  const others = ranked.slice(1);
  const worse = sentencesOf(
    "Worse",
    others.filter((change) => !isImprovement(change)),
  );
  const better = sentencesOf("Better", others.filter(isImprovement));
  const lead = `The main change is for the ${isImprovement(main) ? "better" : "worse"}: ${inWords(main)}.`;
  if (worse.length === 0 && isImprovement(main))
    worse.push("None of the figures that were compared got measurably worse.");
  return [lead, ...worse, ...better];
}

export function changesCallout(sentences: readonly string[]): Callout {
  return { title: "What got better and worse", tone: "conclusion", sentences };
}
