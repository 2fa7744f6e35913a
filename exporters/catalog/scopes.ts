import type { Device } from "../../agent/model/device.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { LabelValue, Scope } from "./family.ts";

export const DEVICE_LABELS = ["vendor", "device", "uuid"] as const;
export const OWNER_LABELS = ["namespace", "pod", "container"] as const;

export function deviceLabels({ vendor, device, uuid }: Device): LabelValue[] {
  return [vendor, device, uuid];
}

/**
 * An unknown owner is written as empty labels. If they were left out, Prometheus would fill in the labels of the
 * agent's own pod, even with `honor_labels`.
 */
export function ownerLabels(owner: { namespace?: string; pod?: string; container?: string } | undefined): LabelValue[] {
  return [owner?.namespace ?? "", owner?.pod ?? "", owner?.container ?? ""];
}

export function devicesByUuid(snapshot: Snapshot): Map<string, Device> {
  return new Map(snapshot.devices.map((device) => [device.uuid, device]));
}

/** Pairs each item with the device that its `uuid` names. */
export function withDevices<T extends { uuid: string }>(
  snapshot: Snapshot,
  items: readonly T[],
): { item: T; device: Device }[] {
  const devices = devicesByUuid(snapshot);
  return items.flatMap((item) => {
    const device = devices.get(item.uuid);
    return device ? [{ item, device }] : [];
  });
}

export const node: Scope<Snapshot> = { labels: [], items: (snapshot) => [snapshot], values: () => [] };
