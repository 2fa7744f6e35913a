import type { Device } from "../../model/device.ts";
import type { BlindSpot, DrainAction, NetworkPort } from "../../model/health.ts";
import type { ErrorRecord } from "../../model/node-state.ts";
import type { SourceStatus } from "../../model/snapshot.ts";

/** A device that errors or faults belong to. No driver need list it. */
export interface Culprit {
  /** Its PCI address, or its UUID where the driver gives no address. */
  place: string;
  /** Its name, or else its PCI address. */
  device: string;
  uuid?: string;
}

/** The XIDs of one GPU, or the SXids of one NVSwitch. */
export interface Errors extends Culprit {
  records: ErrorRecord[];
  /** What the driver asks for when it is polled. */
  recovery?: DrainAction;
}

/** A device that should be there and is not. Where only a count says so, it has no name. */
export interface Absentee {
  vendor: string;
  device?: string;
  uuid?: string;
  summary: string;
  evidence: string[];
  action: DrainAction;
}

/** A vendor that should have devices here, and of which none can be read. */
export interface AbsentDriver {
  vendor: string;
  summary: string;
  evidence: string[];
  /** The bus shows the cards without their driver, so no work could use them either. */
  isUnbound: boolean;
}

export interface LinkTrouble {
  /** In words, what shows that links are lost. */
  losses: string[];
  /** The error counters that keep growing. */
  recurring: string[];
}

export interface PortTrouble {
  /** `mlx5_0/1`. */
  name: string;
  /** Absent when the port has vanished. */
  port?: NetworkPort;
  /** `moved` is a port that has vanished while its adapter is still on the bus, as when a pod or a VM was given it. */
  trouble: "down" | "vanished" | "moved" | "flapping";
  recurring: string[];
}

/** What the node's past and its other sources add to one snapshot. The rules make findings of it. */
export interface Condition {
  gpuErrors: Errors[];
  switchErrors: Errors[];
  absentees: Absentee[];
  absentDrivers: AbsentDriver[];
  /** By device UUID. */
  linkTroubles: ReadonlyMap<string, LinkTrouble>;
  portTroubles: PortTrouble[];
  /** The UUIDs of devices that are down only because they have left their driver's list. Their count judges them. */
  unlisted: ReadonlySet<string>;
  /** The UUIDs of devices that are down only because their whole source has failed, as after a driver's upgrade. */
  unreached: ReadonlySet<string>;
  /** The node has just booted, so that its driver and its fabric may still be starting. */
  isBooting: boolean;
  /** In sentences, why the devices cannot be judged. */
  unreadable: string[];
  blindSpots: BlindSpot[];
}

export const NO_CONDITION: Condition = {
  gpuErrors: [],
  switchErrors: [],
  absentees: [],
  absentDrivers: [],
  linkTroubles: new Map(),
  portTroubles: [],
  unlisted: new Set(),
  unreached: new Set(),
  isBooting: false,
  unreadable: [],
  blindSpots: [],
};

/** For this long after a boot, a driver or a fabric that is not ready is no fault. */
export const BOOT_SECONDS = 600;

/** A source that is `ok` while it warms up has given its devices, and lacks only rates, which no verdict needs. */
export function isAwaited({ warming, state }: SourceStatus): boolean {
  return warming === true && state !== "ok";
}

export function isFabricStarting({ fabric }: Device): boolean {
  return fabric?.state === "not_started" || fabric?.state === "in_progress";
}
