import { textOf } from "../../../common/json-values.ts";
import type { Device } from "../../model/device.ts";
import { nodeName } from "../host-name.ts";

const LASTING = ["uuid", "serial", "model", "architecture", "pciBusId", "pciDeviceId", "numaNode"] as const;
const MAX_DEVICES = 256;
const MAX_REMEMBERED = 4 * MAX_DEVICES;

/** A device as one output shows it, which may leave out what identifies it. */
export type Sighting = Omit<Device, "uuid" | "card"> & { uuid?: string };

/**
 * Gives each device the same identity in every form of output: a table has no UUIDs, and a dead device may show
 * `N/A` throughout. Returns them by index, each name once.
 */
export function identifier(): <T extends Sighting>(sightings: readonly T[]) => (T & { uuid: string })[] {
  const known = new Map<string, Sighting>();
  const node = nodeName();

  function recall(sighting: Sighting, all: readonly Sighting[]): Sighting | undefined {
    const earlier = known.get(sighting.pciBusId ?? sighting.device);
    // After a renumbering, the card that once had this name is listed under another.
    if (earlier?.pciBusId && all.some((other) => other !== sighting && other.pciBusId === earlier.pciBusId))
      return undefined;
    // Another UUID in the same slot is another card.
    return sighting.uuid && earlier?.uuid && sighting.uuid !== earlier.uuid ? undefined : earlier;
  }

  return (sightings) => {
    if (sightings.length > MAX_DEVICES) throw new Error(`the tool lists more than the limit of ${MAX_DEVICES} devices`);
    const byIndex = new Map(sightings.map((sighting) => [sighting.index, sighting]));
    const taken = new Set<string>();
    if (known.size > MAX_REMEMBERED) known.clear();
    return [...byIndex.values()]
      .sort((a, b) => a.index - b.index)
      .map((sighting) => {
        const earlier = recall(sighting, sightings);
        const device = {
          ...sighting,
          ...Object.fromEntries(LASTING.map((key) => [key, sighting[key] ?? earlier?.[key]])),
        };
        for (const key of [device.pciBusId, device.device]) if (key) known.set(key, device);
        // Without a UUID of its own, its slot on this node stands in: unlike its number, that outlasts a reboot.
        const choices = [device.uuid, device.pciBusId && `${node}-${device.pciBusId}`];
        const uuid = choices.find((choice) => choice && !taken.has(choice)) ?? `${node}-${device.device}`;
        taken.add(uuid);
        return { ...device, uuid };
      });
  };
}

const HEALTHY = /^(?:normal|alive|ok|good|healthy|active|ready|idle|busy|running|true)$/i;

/** The words for faults are not documented, so any word that is not known to be good counts as one. */
export function faultOf(field: string, status: unknown): string | undefined {
  // `error` is a status here, where elsewhere it stands for a missing value.
  const word =
    status === false || /^error$/i.test(typeof status === "string" ? status : "") ? `${status}` : textOf(status);
  return word === undefined || HEALTHY.test(word) ? undefined : `its ${field} is "${word}"`;
}
