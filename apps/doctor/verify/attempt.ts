// One comparison of the whole machine: the tools, then the agent, then the tools again.

import type { Agent } from "../../../agent/model/agent.ts";
import { interval } from "../../../agent/model/settings.ts";
import type { Snapshot, SourceStatus } from "../../../agent/model/snapshot.ts";
import type { Source } from "../../../agent/model/source.ts";
import type { Vendor } from "../../../agent/model/vendor.ts";
import { startAgent } from "../../../agent/scheduler/agent.ts";
import { VENDORS } from "../../../agent/vendors/index.ts";
import { STILL_STARTING } from "../../../agent/vendors/nvidia/nvml/explain.ts";
import { systemClock } from "../../../common/clock.ts";
import { silentLog } from "../../../common/log.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import { compareDevices } from "./devices.ts";
import type { DeviceComparison } from "./format.ts";
import { type Listing, readReference } from "./references.ts";

export interface Attempt {
  devices: DeviceComparison[];
  problems: string[];
  snapshot: Snapshot;
}

/** Without persistence mode, NVIDIA's driver takes seconds for each GPU that it starts. */
const SLOW_START_MS = 60_000;

/** The first complete readings. They are awaited for longer than usual while a driver is still starting. */
async function firstReadings(agent: Agent): Promise<Snapshot> {
  const isStarting = ({ sources }: Snapshot): boolean => sources.some(({ detail }) => detail === STILL_STARTING.detail);
  const end = systemClock.now() + SLOW_START_MS;
  let snapshot = await agent.warmedUp();
  if (!isStarting(snapshot)) return snapshot;
  while (isStarting(snapshot) && systemClock.now() < end) snapshot = await agent.next(end - systemClock.now());
  return agent.warmedUp();
}

/** The vendor's source that has failed, when that left the agent without any of the vendor's devices. */
function blindSourceOf(vendor: string, ownSources: readonly Source[], snapshot: Snapshot): SourceStatus | undefined {
  if (snapshot.devices.some((device) => device.vendor === vendor)) return undefined;
  return snapshot.sources.find(
    ({ source, state }) => state === "failed" && ownSources.some(({ name }) => name === source),
  );
}

async function listingOf({ reference }: Vendor, setting: Settings): Promise<Listing> {
  return reference
    ? readReference(reference, setting)
    : { state: "absent", problem: "there is no tool to compare with" };
}

/**
 * The agent reads some figures only rarely. It therefore starts after the tools' first reading, so that none of its
 * figures can be older than that. It has the vendors' sources alone, and so reads no port, log or cluster.
 */
export async function attempt(setting: Settings): Promise<Attempt> {
  const readTools = (): Promise<Listing[]> => Promise.all(VENDORS.map((vendor) => listingOf(vendor, setting)));
  const earlier = await readTools();
  const context = { setting, clock: systemClock, log: silentLog, vendors: VENDORS };
  const sourcesOf = async (vendor: Vendor): Promise<Source[]> =>
    (await Promise.all(vendor.sources.map((group) => group.create(context)))).flat();
  const sources = await Promise.all(VENDORS.map(sourcesOf));
  const agent = startAgent({ ...context, sources: sources.flat(), intervalMs: setting(interval), demo: false });
  const snapshot = await firstReadings(agent);
  const later = await readTools();
  await agent.stop();

  const result: Attempt = { devices: [], problems: [], snapshot };
  for (const [position, { name, title }] of VENDORS.entries()) {
    const before = earlier[position];
    const after = later[position];
    const blind = blindSourceOf(name, sources[position] ?? [], snapshot);
    if (blind && before?.state === "read" && before.devices.length > 0) {
      result.problems.push(`${title} was not compared: ${blind.detail}`);
      continue;
    }
    if (before?.state === "read" && after?.state === "read") {
      const bracket = { vendor: name, tool: after.tool, before: before.devices, after: after.devices };
      result.devices.push(...compareDevices(snapshot.devices, bracket));
      continue;
    }
    const unread = before?.state === "read" ? after : before;
    if (!unread || unread.state === "read") continue;
    const isPresent = unread.state === "failed" || snapshot.devices.some(({ vendor }) => vendor === name);
    if (isPresent) result.problems.push(`${title} was not compared: ${unread.problem}`);
  }
  return result;
}
