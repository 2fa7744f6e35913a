import type { Device } from "../../model/device.ts";
import type { DevicePart } from "../../model/vendor-traits.ts";

/** The device plugin hands out some cores of a card as `UUID_cores_0-1`. */
export function findCores(id: string, _resource: string, devices: readonly Device[]): DevicePart | undefined {
  const [, uuid, cores] = /^(.+)_cores_(\d+(?:-\d+)?)$/.exec(id) ?? [];
  if (cores === undefined) return undefined;
  const device = devices.find((one) => one.uuid.toLowerCase() === uuid);
  return device && { uuid: device.uuid, partition: cores };
}
