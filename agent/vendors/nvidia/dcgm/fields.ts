import { FIELD, STATUS } from "../../../../native-bindings/dcgm/constants.ts";
import type { FieldValue, MetricGroup } from "../../../../native-bindings/dcgm/structs.ts";
import type { Activity, DeviceSupplement, Lane } from "../../../model/device.ts";
import { kindOfStatus, type Problem } from "./problems.ts";

const LANES = ["tensor", "sm", "dram", "fp16", "fp32", "fp64", "int"] as const satisfies Lane[];
const LANES_BY_FIELD = new Map<number, Lane>(LANES.map((lane) => [FIELD[lane], lane]));

/** The most wanted first. */
const WANTED: readonly number[] = [
  ...LANES_BY_FIELD.keys(),
  FIELD.occupancy,
  FIELD.graphicsEngine,
  FIELD.pcieTx,
  FIELD.pcieRx,
  FIELD.nvlinkTx,
  FIELD.nvlinkRx,
];

/** For a release that cannot say what a GPU has: everything, then what every profiled GPU has. */
export const GUESSED_SETS: number[][] = [[...WANTED], [FIELD.tensor, FIELD.sm, FIELD.dram, FIELD.occupancy]];

/** DCGM's ratios can come out slightly above 1. A value above this limit is a glitch, and is left out. */
const HIGHEST_RATIO = 1.05;

function wantedOf(groups: readonly MetricGroup[]): number[] {
  return WANTED.filter((field) => groups.some((group) => group.fields.includes(field)));
}

/**
 * The field sets to try on a GPU, largest first: all that it has, which DCGM measures in turns where it can; one group
 * of each set of competing groups; the most wanted group alone. Empty when the GPU has nothing that we want.
 */
export function fieldSets(groups: readonly MetricGroup[]): number[][] {
  const worth = (group: MetricGroup): number =>
    wantedOf([group]).reduce((sum, field) => sum + 2 ** -WANTED.indexOf(field), 0);
  const ranked = groups.toSorted((one, other) => worth(other) - worth(one));
  const onePass = ranked.filter((group) => ranked.find(({ major }) => major === group.major) === group);
  const sets = [ranked, onePass, ranked.slice(0, 1)].map(wantedOf);
  return sets.filter((set, index) => set.length > 0 && set.length !== sets[index - 1]?.length);
}

export function lanesAmong(fields: readonly number[]): Lane[] {
  return fields.flatMap((field) => LANES_BY_FIELD.get(field) ?? []);
}

/** DCGM keeps its last value for ever, so the timestamp decides. It may lie ahead after a jump of the clock. */
export function currentNumber({ status, value, time }: FieldValue, now: number, maxAgeMs: number): number | undefined {
  const usable = status === STATUS.ok && typeof value === "number" && value >= 0;
  return usable && Math.abs(now - time) <= maxAgeMs ? value : undefined;
}

/** Returns whether the value was a ratio of ours. */
export function addActivity(activity: Activity, field: number, value: number): boolean {
  if (value > HIGHEST_RATIO) return false;
  const ratio = Math.min(value, 1);
  const lane = LANES_BY_FIELD.get(field);
  if (lane) {
    activity.lanes ??= {};
    activity.lanes[lane] = ratio;
  } else if (field === FIELD.occupancy) activity.smOccupancy = ratio;
  else if (field === FIELD.graphicsEngine) activity.graphicsEngineActive = ratio;
  else return false;
  return true;
}

export function addThroughput(supplement: DeviceSupplement, field: number, value: number): void {
  if (field === FIELD.pcieTx) supplement.pcie = { ...supplement.pcie, txBytesPerSecond: value };
  else if (field === FIELD.pcieRx) supplement.pcie = { ...supplement.pcie, rxBytesPerSecond: value };
  else if (field === FIELD.nvlinkTx) supplement.nvlink = { ...supplement.nvlink, txBytesPerSecond: value };
  else if (field === FIELD.nvlinkRx) supplement.nvlink = { ...supplement.nvlink, rxBytesPerSecond: value };
}

/** Why none of a GPU's values is a current measurement. */
export function whyNoValues(values: readonly FieldValue[]): Problem {
  const ratios = values.filter(({ field }) => field <= FIELD.fp16 || field === FIELD.int);
  const kinds = ratios.map(({ status, blank }): Problem["kind"] => {
    if (status !== STATUS.ok) return kindOfStatus(status) ?? "stale";
    if (blank === "not_supported") return "unsupported";
    if (blank === "no_permission") return "no_permission";
    return blank === "blank" ? "paused" : "stale";
  });
  // Some fields are unsupported on any GPU, so that explains nothing while there is another reason.
  return { kind: kinds.find((kind) => kind !== "unsupported") ?? kinds[0] ?? "stale" };
}
