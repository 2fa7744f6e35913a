import { alignColumns } from "../../../common/table.ts";
import { counted } from "../../../common/text/format.ts";
import { shownUrl, type Target } from "../client/target.ts";
import { EXPERIMENTS } from "./experiments/index.ts";
import type { Options } from "../load/options.ts";
import type { ExperimentName } from "../results/rows.ts";

/** How much load goes where. It is said before any is sent. */
export function announcement(names: readonly ExperimentName[], targets: readonly Target[], options: Options): string[] {
  const indented = (rows: string[][]): string[] => alignColumns(rows).map((line) => `  ${line}`);
  const warmUp = `${counted(options.warmup, "warm-up request")} before each experiment`;
  return [
    `Load goes to ${counted(targets.length, "target")} (seed ${options.seed}):`,
    ...indented(targets.map((target) => [target.name, shownUrl(target), `model ${target.model}`])),
    `Each gets a few requests to check it, ${warmUp}, and:`,
    ...indented(names.map((name) => [name, EXPERIMENTS[name].load(options)])),
  ];
}
