import type { GrantedDevices } from "../../model/pci.ts";
import type { Pod } from "../../model/pod.ts";
import type { VendorTraits } from "../../model/vendor-traits.ts";
import type { Grant, Offer } from "./pod-resources.ts";

const MAX_IDS = 1024;
const UUID_LENGTH = 36;

/**
 * An id that is plainly one whole device: its UUID, or its name with an index, perhaps with the number of a time slice.
 * Ids of any other form may be partitions, slots or memory, so counting them would invent devices.
 */
const WHOLE_DEVICE = /^((?:gpu-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?:nvidia|gpu-|rbln|npu)\d{1,3})(?:::\d+)?$/;

/** A virtual GPU of a VM has a UUID too. Its resource is named after its profile, such as `GRID_T4-1Q`. */
const VIRTUAL_GPU = /\d[a-z]$|grid|vgpu|compute-domain/i;

/**
 * A device plugin names a device by its UUID, and a DRA driver on the same node by its index. Adding the two up would
 * count it twice, so these are the ids of whichever form names more devices.
 */
function wholeDevices(offers: readonly Offer[], { kubernetes }: VendorTraits): string[] {
  const uuids = new Set<string>();
  const indexed = new Set<string>();
  for (const { resource, ids } of offers) {
    const [domain = ""] = resource.split("/");
    const isOwn = kubernetes.domains.some((own) => domain === own || domain.endsWith(`.${own}`));
    if (!isOwn || VIRTUAL_GPU.test(resource)) continue;
    for (const id of ids.slice(0, MAX_IDS)) {
      const device = WHOLE_DEVICE.exec(id.toLowerCase())?.[1];
      if (!device) continue;
      const named = device.length >= UUID_LENGTH ? uuids : indexed;
      if (named.size < MAX_IDS) named.add(device);
    }
  }
  return [...(uuids.size >= indexed.size ? uuids : indexed)];
}

/** By vendor, how many whole devices the kubelet may give to pods. */
export function allocatableCounts(offers: readonly Offer[], vendors: readonly VendorTraits[]): Record<string, number> {
  return Object.fromEntries(vendors.map((vendor) => [vendor.name, wholeDevices(offers, vendor).length]));
}

/** The whole devices that the kubelet knows of, also of a vendor whose driver lists none. */
export function grantedDevices(
  grants: readonly Grant[],
  pods: readonly Pod[],
  vendors: readonly VendorTraits[],
  allocatableByVendor: Record<string, number> = {},
): GrantedDevices[] {
  // A pod that has finished may name a card that has since been replaced.
  const finished = new Set(pods.filter((pod) => pod.finished).map(({ namespace, name }) => `${namespace}/${name}`));
  const held = grants.filter(({ namespace, pod }) => !finished.has(`${namespace}/${pod}`));
  return vendors.flatMap((vendor) => {
    const ids = wholeDevices(held, vendor);
    const allocatable = allocatableByVendor[vendor.name] ?? 0;
    return ids.length > 0 || allocatable > 0 ? { vendor: vendor.name, ids, allocatable } : [];
  });
}
