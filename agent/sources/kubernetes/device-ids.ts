import type { Device } from "../../model/device.ts";

import type { DevicePart, VendorTraits } from "../../model/vendor-traits.ts";

/** What a plugin appends when it hands out one device several times: time-slicing or MPS, GKE, HAMi's MIG. */
const SHARE_SUFFIX = /(::\d+|\/vgpu\d+|\[[\w.+-]*\])$/;
/** A name that any vendor's plugin might use. */
const COMMON_NAME = /^[a-z]pu\d+$/;

/** Tools print the domain with four digits or with eight. */
function pciAddress(text: string): string | undefined {
  const [, domain = "0", rest] = /^(?:([\da-f]{4,8}):)?([\da-f]{2}:[\da-f]{2}\.[0-7])$/.exec(text.toLowerCase()) ?? [];
  return rest && `${Number.parseInt(domain, 16)}:${rest}`;
}

interface SlotDevice {
  uuid: string;
  /** The node has no other device of this vendor, so the scheduler cannot have picked another. */
  isOnlyChoice: boolean;
}

/** Finds the device behind an id that a device plugin or DRA driver gave the kubelet. */
export class DeviceIds {
  readonly #devices: readonly Device[];
  readonly #byUuid = new Map<string, DevicePart>();
  readonly #byVendor: { vendor: VendorTraits; devices: Device[] }[];

  constructor(devices: readonly Device[], vendors: readonly VendorTraits[]) {
    this.#devices = devices;
    this.#byVendor = vendors
      .map((vendor) => ({ vendor, devices: devices.filter((device) => device.vendor === vendor.name) }))
      .filter((group) => group.devices.length > 0);
    for (const { uuid, partitions = [] } of devices) {
      this.#byUuid.set(uuid.toLowerCase(), { uuid });
      for (const { partition, uuids } of partitions) {
        for (const id of uuids) this.#byUuid.set(id.toLowerCase(), { uuid, partition });
      }
    }
  }

  /** Resources can be renamed, so `resource` counts only where the id alone could mean another vendor's device. */
  find(text: string, resource: string): DevicePart | undefined {
    const id = text.toLowerCase().replace(SHARE_SUFFIX, "");
    return (
      this.#byUuid.get(id) ?? this.#byName(id, resource) ?? this.#byPciAddress(id) ?? this.#byVendorForm(id, resource)
    );
  }

  /** The device that a slot is named after. Its scheduler only counts slots, and may have picked another device. */
  slotOf(text: string): SlotDevice | undefined {
    for (const { vendor, devices } of this.#byVendor) {
      const device = vendor.kubernetes.findSlotDevice?.(text.toLowerCase(), devices);
      if (device) return { uuid: device.uuid, isOnlyChoice: devices.length === 1 };
    }
    return undefined;
  }

  /** The vendor whose resource this is, among those that have a device here. A renamed one may still have its name. */
  vendorOf(resource: string): VendorTraits | undefined {
    const name = resource.toLowerCase();
    const [domain = ""] = name.split("/");
    const isUnder = (own: string): boolean => domain === own || domain.endsWith(`.${own}`);
    return this.#byVendor.find(({ vendor }) => vendor.kubernetes.domains.some(isUnder) || name.includes(vendor.name))
      ?.vendor;
  }

  #byName(id: string, resource: string): DevicePart | undefined {
    const found = this.#devices.find(
      ({ device, vendor }) =>
        device.toLowerCase() === id && (!COMMON_NAME.test(id) || this.vendorOf(resource)?.name === vendor),
    );
    return found && { uuid: found.uuid };
  }

  #byPciAddress(id: string): DevicePart | undefined {
    const address = pciAddress(id);
    const found = address && this.#devices.find(({ pciBusId = "" }) => pciAddress(pciBusId) === address);
    return found ? { uuid: found.uuid } : undefined;
  }

  #byVendorForm(id: string, resource: string): DevicePart | undefined {
    for (const { vendor, devices } of this.#byVendor) {
      const part = vendor.kubernetes.findPart?.(id, resource, devices);
      if (part) return part;
    }
    return undefined;
  }
}
