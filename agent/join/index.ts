import type { Facts } from "../core/source.ts";
import type { Device } from "../model/device.ts";
import type { Note, Snapshot } from "../model/snapshot.ts";

export interface Joined
  extends Pick<Snapshot, "devices" | "workloads" | "allocations" | "pods" | "endpoints" | "engines"> {
  /** Limits that were passed. They are shown with the `processes` source. */
  notes?: Note[];
}

/** Called once a round, with devices whose counters are up to date, and `Clock.now()`. */
export type Join = (devices: Device[], facts: Facts, at: number) => Joined;

export function createJoin(_intervalMs: number): Join {
  return (devices, facts) => ({
    devices,
    workloads: [],
    allocations: facts.allocations,
    pods: [],
    endpoints: facts.endpoints.map((sample) => sample.endpoint),
    engines: [],
  });
}
