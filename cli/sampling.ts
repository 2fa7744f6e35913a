import { systemClock } from "../agent/core/clock.ts";
import type { Agent } from "../agent/core/feed.ts";
import { type Log, silentLog } from "../agent/core/log.ts";
import type { Facts } from "../agent/core/source.ts";
import { demo, demoDevices, demoVendors } from "../agent/demo/index.ts";
import type { Snapshot } from "../agent/model/snapshot.ts";
import { interval, procRoot, sysRoot } from "../agent/settings/common.ts";
import { type Setting, type Settings, UsageError } from "../agent/settings/setting.ts";
import { slo } from "../agent/settings/slo.ts";
import { SOURCE_GROUPS } from "../agent/sources.ts";

/** The flags of every command that samples this machine. */
export const SAMPLING_SETTINGS: readonly Setting<unknown>[] = [
  ...new Set([interval, ...[demo, ...SOURCE_GROUPS].flatMap((group) => group.settings), slo, procRoot, sysRoot]),
];

/** An agent for this machine, or for the demo when that was asked for. It samples nothing until it is started. */
export async function prepareSampling(setting: Settings, log: Log): Promise<Agent & { start(): void }> {
  const isDemo = setting(demoDevices) !== undefined;
  if (!isDemo && setting(demoVendors).some((vendor) => vendor !== demoVendors.default)) {
    throw new UsageError("--demo-vendors goes with --demo");
  }
  const context = { setting, clock: systemClock, log };
  const sources = await Promise.all((isDemo ? [demo] : SOURCE_GROUPS).map((group) => group.create(context)));
  const { createAgent } = await import("../agent/core/agent.ts");
  return createAgent({
    ...context,
    sources: sources.flat(),
    intervalMs: setting(interval),
    demo: isDemo,
    slo: setting(slo),
  });
}

/** The caller stops it. */
export async function startSampling(setting: Settings, log: Log): Promise<Agent> {
  const agent = await prepareSampling(setting, log);
  agent.start();
  return agent;
}

/** Samples until lanes and rates are there, and releases the devices. */
export async function sampleOnce(setting: Settings): Promise<{ snapshot: Snapshot; facts: Facts }> {
  const agent = await startSampling(setting, silentLog);
  try {
    const { withGlance } = await import("../agent/findings/index.ts");
    return { snapshot: withGlance(await agent.warmedUp()), facts: agent.facts() };
  } finally {
    await agent.stop();
  }
}
