import { createHash } from "node:crypto";
import { type Fault, TRACKS, type Track } from "./faults.ts";

export interface Step {
  /** The track and the fault, without the target. */
  kind: string;
  target?: number;
  fault: Fault;
  atMs: number;
  holdMs: number;
}

/** Most faults outlast the 5 s for which a reading is current, and many the agent's deadlines too. */
const HOLD_MS = { least: 2000, most: 14_000 };

function randomOf(seed: string) {
  let draws = 0;
  return () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}

function planTrack({ name, pauseMs, targets, faults }: Track, random: () => number, lengthMs: number) {
  const steps: Step[] = [];
  let deck: number[] = [];
  // Even a short drill has a fault of each track. The rare ones excuse the most, so they come late.
  let atMs = Math.min(pauseMs, lengthMs) * (pauseMs >= 50_000 ? 0.6 + 0.3 * random() : 0.6 * random());
  while (atMs < lengthMs) {
    const target = targets?.[Math.floor(random() * targets.length)];
    const choices = faults(target ?? 0);
    // No fault comes again before all the others of its track have been drawn.
    if (deck.length === 0) deck = [...choices.keys()];
    const fault = choices[deck.splice(Math.floor(random() * deck.length), 1)[0]];
    const holdMs = Math.min(HOLD_MS.least + random() * (HOLD_MS.most - HOLD_MS.least), lengthMs - atMs);
    steps.push({ kind: `${name}: ${fault.name}`, target, fault, atMs, holdMs });
    atMs += holdMs + pauseMs * (0.2 + 1.6 * random());
  }
  return steps;
}

/** The steps of each track. They depend on nothing but the arguments. */
export function planOf(seed: number, lengthMs: number) {
  return TRACKS.map((track, index) => planTrack(track, randomOf(`${seed} ${index}`), lengthMs));
}

export const KINDS = new Set(TRACKS.flatMap(({ name, faults }) => faults(0).map((one) => `${name}: ${one.name}`)));
