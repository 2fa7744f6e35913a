// One comparison of the whole machine: the tools, then the agent, then the tools again.

import { interval } from "../../../agent/model/settings.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Vendor } from "../../../agent/model/vendor.ts";
import { startAgent } from "../../../agent/scheduler/agent.ts";
import { VENDORS } from "../../../agent/vendors/index.ts";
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
  const sources = await Promise.all(VENDORS.flatMap((vendor) => vendor.sources).map((group) => group.create(context)));
  const agent = startAgent({ ...context, sources: sources.flat(), intervalMs: setting(interval), demo: false });
  const snapshot = await agent.warmedUp();
  const later = await readTools();
  await agent.stop();

  const result: Attempt = { devices: [], problems: [], snapshot };
  for (const [position, { name, title }] of VENDORS.entries()) {
    const before = earlier[position];
    const after = later[position];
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
