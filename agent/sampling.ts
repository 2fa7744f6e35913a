import { systemClock } from "../common/clock.ts";
import { type Log, silentLog } from "../common/log.ts";
import { type Setting, type Settings, UsageError } from "../common/settings/setting.ts";
import type { Agent } from "./model/agent.ts";
import type { ExtraReading } from "./model/extras.ts";
import { interval, procRoot, sysRoot } from "./model/settings.ts";
import { slo } from "./model/slo.ts";
import type { Snapshot } from "./model/snapshot.ts";
import type { Facts, SourceGroup } from "./model/source.ts";
import { demo, demoVendors, SOURCE_GROUPS } from "./source-groups.ts";
import { demoDevices, demoSick } from "./sources/demo/index.ts";
import { expectDevices } from "./sources/pci/index.ts";
import { VENDORS } from "./vendors/index.ts";

/** The flags of every command that samples this machine. */
export const SAMPLING_SETTINGS: readonly Setting<unknown>[] = [
  ...new Set([interval, ...[demo, ...SOURCE_GROUPS].flatMap((group) => group.settings), slo, procRoot, sysRoot]),
];

export interface SamplingOptions {
  /** The readings for other exporters' names that are wanted on top of the usual ones. */
  extras?: readonly ExtraReading[];
  /** Every source of the machine when left out. */
  groups?: readonly SourceGroup[];
  /** Whether it writes to the state folder. A command that only shows the node reads that folder and leaves it alone. */
  keepsState?: boolean;
  firstRoundPhaseMs?: number;
  /** The time until the next round, for a command that at times needs them closer than the interval. */
  hurriedMs?: () => number;
}

/** An agent for this machine, or for the demo when that was asked for. It samples nothing until it is started. */
export async function prepareSampling(
  setting: Settings,
  log: Log,
  { groups = SOURCE_GROUPS, keepsState, firstRoundPhaseMs, hurriedMs, extras }: SamplingOptions = {},
): Promise<Agent & { start(): void }> {
  const isDemo = setting(demoDevices) !== undefined;
  if (!isDemo && setting(demoVendors).some((vendor) => vendor !== demoVendors.default)) {
    throw new UsageError("--demo-vendors goes with --demo");
  }
  if (!isDemo && setting(demoSick)) throw new UsageError("--demo-sick goes with --demo");
  const context = { setting, clock: systemClock, log, vendors: VENDORS, extras };
  const sources = (await Promise.all((isDemo ? [demo] : groups).map((group) => group.create(context)))).flat();
  const { createAgent } = await import("./scheduler/agent.ts");
  return createAgent({
    ...context,
    sources,
    intervalMs: setting(interval),
    demo: isDemo,
    slo: setting(slo),
    expectedDevices: setting(expectDevices),
    keep(state) {
      if (keepsState) for (const source of sources) source.keep?.(state);
    },
    firstRoundPhaseMs,
    hurriedMs,
  });
}

/** The caller stops it. */
export async function startSampling(setting: Settings, log: Log, options?: SamplingOptions): Promise<Agent> {
  const agent = await prepareSampling(setting, log, options);
  agent.start();
  return agent;
}

/** Samples until lanes and rates are there, and releases the devices. */
export async function sampleOnce(setting: Settings): Promise<{ snapshot: Snapshot; facts: Facts }> {
  const agent = await startSampling(setting, silentLog);
  try {
    const { withGlance } = await import("./pipeline/findings/index.ts");
    return { snapshot: withGlance(await agent.warmedUp()), facts: agent.facts() };
  } finally {
    await agent.stop();
  }
}
