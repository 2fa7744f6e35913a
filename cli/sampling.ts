import type { Agent } from "../agent/core/feed.ts";
import type { Log } from "../agent/core/log.ts";
import { demo } from "../agent/demo/index.ts";
import { interval, procRoot, sysRoot } from "../agent/settings/common.ts";
import type { Setting, Settings } from "../agent/settings/setting.ts";
import { slo } from "../agent/settings/slo.ts";
import { SOURCE_GROUPS } from "../agent/sources.ts";

/** The flags of every command that samples this machine. */
export const SAMPLING_SETTINGS: readonly Setting<unknown>[] = [
  ...new Set([interval, ...[demo, ...SOURCE_GROUPS].flatMap((group) => group.settings), slo, procRoot, sysRoot]),
];

/** Starts sampling this machine, or the demo when that was asked for. The caller stops it. */
export async function startSampling(_setting: Settings, _log: Log): Promise<Agent> {
  throw new Error("not built");
}
