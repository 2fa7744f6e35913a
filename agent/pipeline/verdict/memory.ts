import type { Device } from "../../model/device.ts";
import {
  type ErrorRecord,
  type KnownDevice,
  type KnownPort,
  NODE_STATE_VERSION,
  type NodeState,
  type StateFacts,
} from "../../model/node-state.ts";
import { pciAddress } from "../../model/pci.ts";

const MAX_DEVICES = 1024;

export function errorKey({ kind, code, place, fatal }: Pick<ErrorRecord, "kind" | "code" | "place" | "fatal">): string {
  return `${place} ${kind} ${code} ${fatal}`;
}

/** What the verdict remembers of this boot. Whoever changes a part of it sets `hasChanged`, so that it gets stored. */
export class NodeMemory {
  /** It starts as changed, so that a folder that cannot be written shows before there is a fault to store. */
  hasChanged = true;
  bookmark: string | undefined;
  mostDevices: Record<string, number> = {};
  /** By `errorKey`. */
  readonly errors = new Map<string, ErrorRecord>();
  /** By UUID. */
  readonly devices = new Map<string, KnownDevice>();
  /** By name. */
  readonly ports = new Map<string, KnownPort>();
  #bootId: string | undefined;
  #clearId: string | undefined;
  #hasLoaded = false;

  /** Comes first in a round, so that a reboot or a repair ends only the faults that were known before it. */
  follow({ stored, bootId, clearId }: StateFacts): void {
    if (!this.#hasLoaded && stored) this.#load(stored);
    this.#hasLoaded = true;
    if (bootId !== undefined && bootId !== this.#bootId) {
      if (this.#bootId !== undefined) this.#forgetBoot();
      this.#bootId = bootId;
      this.hasChanged = true;
    }
    if (clearId !== undefined && clearId !== this.#clearId) {
      this.#acceptAsRepaired();
      this.#clearId = clearId;
      this.hasChanged = true;
    }
  }

  /** Notes a device that gives readings. Another card in the same slot starts without the old one's faults. */
  meet({ vendor, device, uuid, pciBusId }: Device): KnownDevice {
    const known = this.devices.get(uuid);
    if (known?.device === device) return known;
    const met = { ...known, vendor, device, uuid, place: pciAddress(pciBusId) ?? uuid };
    for (const other of this.devices.values()) {
      if (other.place === met.place && other.uuid !== uuid) this.#forgetCard(other);
    }
    if (known || this.devices.size < MAX_DEVICES) {
      this.devices.set(uuid, met);
      this.hasChanged = true;
    }
    return met;
  }

  /** Ends the faults of one GPU for which `hasEnded` holds. Their counts stay. */
  endFaults(place: string, hasEnded: (record: ErrorRecord) => boolean): void {
    for (const record of this.errors.values()) {
      if (record.place === place && record.action && hasEnded(record)) this.#endFault(record);
    }
  }

  toState(): NodeState {
    return {
      version: NODE_STATE_VERSION,
      bootId: this.#bootId,
      clearId: this.#clearId,
      bookmark: this.bookmark,
      mostDevices: this.mostDevices,
      errors: [...this.errors.values()],
      devices: [...this.devices.values()],
      ports: [...this.ports.values()],
    };
  }

  #load(stored: NodeState): void {
    this.#bootId = stored.bootId;
    this.#clearId = stored.clearId;
    this.bookmark = stored.bookmark;
    this.mostDevices = { ...stored.mostDevices };
    for (const record of stored.errors) this.errors.set(errorKey(record), { ...record });
    for (const device of stored.devices) this.devices.set(device.uuid, { ...device });
    for (const port of stored.ports) this.ports.set(port.name, port);
  }

  #forgetBoot(): void {
    this.errors.clear();
    this.devices.clear();
    this.ports.clear();
  }

  #forgetCard({ uuid, place }: KnownDevice): void {
    this.devices.delete(uuid);
    for (const [key, record] of this.errors) if (record.place === place) this.errors.delete(key);
  }

  /** The devices, links and ports that are there from now on are taken for all that there should be. */
  #acceptAsRepaired(): void {
    for (const record of this.errors.values()) this.#endFault(record);
    this.mostDevices = {};
    this.devices.clear();
    this.ports.clear();
  }

  #endFault(record: ErrorRecord): void {
    record.action = undefined;
    record.since = undefined;
    this.hasChanged = true;
  }
}
