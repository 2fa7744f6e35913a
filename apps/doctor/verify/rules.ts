// How closely each reading has to match. docs/hardware.md gives the reasons for the figures.

export interface Rule {
  /** It can go up and down between two readings of the tool, so one difference proves nothing yet. */
  moves?: boolean;
  /** How far outside the tool's two readings it may lie: this much in its own unit, or this share, whichever is more. */
  margin?: number;
  share?: number;
  /** The figures of workloads and most findings rest on it, so it is a difference when only the tool has it. */
  vital?: boolean;
  /** Why the two sides' values cannot be held against each other at all. */
  incomparable?: string;
}

/** It is far below the several hundred MiB that a driver reserves, so counting those as used is caught. */
const MEMORY_MARGIN = 8 * 2 ** 20;
const RATIO_MARGIN = 0.05;

const RULES: readonly [RegExp, Rule][] = [
  [/^utilization$/, { moves: true, margin: RATIO_MARGIN, vital: true }],
  [/^(memoryUtilization|fanRatio|lanes\..*|cores\..*)$/, { moves: true, margin: RATIO_MARGIN }],
  [/^memoryUsedBytes$/, { moves: true, margin: MEMORY_MARGIN, vital: true }],
  [/\.(memoryUsedBytes|memoryBytes)$/, { moves: true, margin: MEMORY_MARGIN }],
  [/^powerWatts$/, { moves: true, margin: 2, share: 0.05, vital: true }],
  [/^temperatureCelsius\.core$/, { moves: true, margin: 2, vital: true }],
  [/^temperatureCelsius\./, { moves: true, margin: 2 }],
  [/^clockHertz\./, { moves: true, share: 0.05 }],
  [/^encoder\.(framesPerSecond|latencySeconds)$/, { moves: true, share: 0.1 }],
  [/^(performanceState|throttled\..*|pcie\.(generation|width)|encoder\.sessions|processes\.count)$/, { moves: true }],
  [/^pcie\..xBytesPerSecond$/, { incomparable: "the tool measures 20 ms of traffic, and not the same 20 ms as we do" }],
];

/** Any other reading is fixed or only rises, so it has to lie between the tool's two readings. */
export function ruleOf(reading: string): Rule {
  return RULES.find(([pattern]) => pattern.test(reading))?.[1] ?? {};
}
