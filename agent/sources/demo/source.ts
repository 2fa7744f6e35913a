import type { Clock } from "../../../common/clock.ts";
import type { Source } from "../../model/source.ts";
import type { Vendor } from "../../model/vendor.ts";
import { detailsAt } from "./details.ts";
import { endpointsAt } from "./endpoints.ts";
import { hostAt } from "./host.ts";
import { layOut, type NamedDemo } from "./layout.ts";
import { exitedEngine, sickened } from "./sickness.ts";

/** The demo node has been at work this long when the agent starts, so its counters have a past. */
const HEAD_START_SECONDS = 3600;

export function loadDemos(vendors: readonly Vendor[]): Promise<NamedDemo[]> {
  return Promise.all(vendors.map(async (vendor) => ({ vendor: vendor.name, ...(await vendor.loadDemo()) })));
}

/** A whole node, as a function of the clock alone. */
export function demoSource(wanted: number, demos: readonly NamedDemo[], clock: Clock, isSick = false): Source {
  const count = wanted === 0 ? 0 : Math.max(wanted, demos.length);
  const { slots, tenants, allocations, processes } = layOut(count, demos);
  const pods = tenants.map((tenant) => tenant.pod);
  const startedAt = clock.wall();
  const jobsStartedAt = startedAt - HEAD_START_SECONDS * 1000;
  const notes = count > wanted ? [{ detail: `${count} devices are shown, so that each vendor has one` }] : undefined;
  return {
    name: "demo",
    phase: "hardware",
    sample() {
      const at = clock.now();
      const seconds = HEAD_START_SECONDS + at / 1000;
      const devices = slots.map((slot) => ({ at, device: slot.demo.deviceAt(slot, seconds, startedAt) }));
      const endpoints = tenants.flatMap((tenant) => endpointsAt(tenant, seconds, at, isSick));
      if (isSick) endpoints.push(exitedEngine(at));
      const processDetails = slots.flatMap(({ seats }) => seats.map((seat) => detailsAt(seat, seconds, jobsStartedAt)));
      const facts = { host: [hostAt(seconds)], devices, pods, allocations, endpoints, processes, processDetails };
      if (isSick) Object.assign(facts, sickened(devices, startedAt));
      return { state: "ok", detail: "synthetic data: nothing on this machine is read", notes, facts };
    },
  };
}
