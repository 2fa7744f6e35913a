import type { Device } from "../../model/device.ts";

export interface Target {
  uuid: string;
  partition?: string;
}

/** What a plugin appends when it hands out one device several times: time-slicing or MPS, GKE, HAMi's MIG. */
const SHARE_SUFFIX = /(::\d+|\/vgpu\d+|\[[\w.+-]*\])$/;
/** A name that any vendor's plugin might use. */
const COMMON_NAME = /^[a-z]pu\d+$/;
const NVIDIA_DRA_DRIVER = "gpu.nvidia.com";

/** Tools print the domain with four digits or with eight. */
function pciAddress(text: string): string | undefined {
  const [, domain = "0", rest] = /^(?:([\da-f]{4,8}):)?([\da-f]{2}:[\da-f]{2}\.[0-7])$/.exec(text.toLowerCase()) ?? [];
  return rest && `${Number.parseInt(domain, 16)}:${rest}`;
}

function lettersAndDigits(text: string): string {
  return text.replace(/[^a-z\d]/g, "");
}

/** Finds the device behind an id that a device plugin or DRA driver gave the kubelet. */
export class DeviceIds {
  readonly #devices: readonly Device[];
  readonly #byUuid = new Map<string, Target>();

  constructor(devices: readonly Device[]) {
    this.#devices = devices;
    for (const { uuid, partitions = [] } of devices) {
      this.#byUuid.set(uuid.toLowerCase(), { uuid });
      for (const { partition, uuids } of partitions) {
        for (const id of uuids) this.#byUuid.set(id.toLowerCase(), { uuid, partition });
      }
    }
  }

  /** Resources can be renamed, so `resource` counts only where the id alone could mean another vendor's device. */
  find(text: string, resource: string): Target | undefined {
    const id = text.toLowerCase().replace(SHARE_SUFFIX, "");
    return (
      this.#byUuid.get(id) ??
      this.#byName(id, resource.toLowerCase()) ??
      this.#byPciAddress(id) ??
      this.#byCores(id) ??
      this.#byNvidiaInstance(id) ??
      (resource === NVIDIA_DRA_DRIVER ? this.#byNvidiaDraName(id) : undefined)
    );
  }

  /** The device of a `GPU-uuid-N` slot. Its scheduler only counts slots, and may have picked another GPU. */
  slotOf(text: string): Target | undefined {
    const [, uuid] = /^(gpu-.+)-\d+$/.exec(text.toLowerCase()) ?? [];
    return uuid === undefined ? undefined : this.#byUuid.get(uuid);
  }

  #byName(id: string, resource: string): Target | undefined {
    const found = this.#devices.find(
      ({ device, vendor }) => device.toLowerCase() === id && (resource.includes(vendor) || !COMMON_NAME.test(id)),
    );
    return found && { uuid: found.uuid };
  }

  #byPciAddress(id: string): Target | undefined {
    const address = pciAddress(id);
    const found = address && this.#devices.find(({ pciBusId = "" }) => pciAddress(pciBusId) === address);
    return found ? { uuid: found.uuid } : undefined;
  }

  /** Furiosa's `UUID_cores_0-1`. */
  #byCores(id: string): Target | undefined {
    const [, uuid = "", cores] = /^(.+)_cores_(\d+(?:-\d+)?)$/.exec(id) ?? [];
    const device = cores && this.#byUuid.get(uuid);
    return device ? { uuid: device.uuid, partition: cores } : undefined;
  }

  #byMinor(minor: string | undefined): Device | undefined {
    if (minor === undefined) return undefined;
    return this.#devices.find((device) => device.vendor === "nvidia" && device.minor === Number(minor));
  }

  /** GKE's `nvidiaMINOR` and `nvidiaMINOR/giN`, and the `MIG-GPU-uuid/GI/CI` of old drivers. */
  #byNvidiaInstance(id: string): Target | undefined {
    const [, minor, gkeInstance] = /^nvidia(\d+)(?:\/gi(\d+))?$/.exec(id) ?? [];
    const [, parent = "", migInstance] = /^mig-(gpu-[^/]+)\/(\d+)\/\d+$/.exec(id) ?? [];
    const device = migInstance ? this.#byUuid.get(parent) : this.#byMinor(minor);
    const partition = gkeInstance ?? migInstance;
    return device && (partition ? { uuid: device.uuid, partition } : { uuid: device.uuid });
  }

  /** `gpu-MINOR`, or `gpu-MINOR-mig-PROFILE-…`, which names a partition only when no other has that profile. */
  #byNvidiaDraName(id: string): Target | undefined {
    const [, minor, profile] = /^gpu-(\d+)(?:-mig-(.+)-\d+-\d+)?$/.exec(id) ?? [];
    const device = this.#byMinor(minor);
    if (!device) return undefined;
    const [only, other] = (device.partitions ?? []).filter(
      (one) => profile && one.profile && lettersAndDigits(one.profile) === lettersAndDigits(profile),
    );
    return only && !other ? { uuid: device.uuid, partition: only.partition } : { uuid: device.uuid };
  }
}
