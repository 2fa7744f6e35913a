import type { GrantedDevices } from "../../model/pci.ts";
import type { Pod } from "../../model/pod.ts";
import type { VendorTraits } from "../../model/vendor-traits.ts";
import type { Grant } from "./pod-resources.ts";

const MAX_IDS = 1024;

/**
 * An id that is plainly one whole device: its UUID, or its name with an index, perhaps with the number of a time slice.
 * Ids of any other form may be partitions, slots or memory, so counting them would invent devices.
 */
const WHOLE_DEVICE = /^((?:gpu-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?:nvidia|gpu-|rbln|npu)\d{1,3})(?:::\d+)?$/;

/** A virtual GPU of a VM has a UUID too. Its resource is named after its profile, such as `GRID_T4-1Q`. */
const VIRTUAL_GPU = /\d[a-z]$|grid|vgpu|compute-domain/i;

/** The whole devices that pods hold, also of a vendor whose driver lists none. */
export function grantedDevices(
  grants: readonly Grant[],
  pods: readonly Pod[],
  vendors: readonly VendorTraits[],
): GrantedDevices[] {
  // A pod that has finished may name a card that has since been replaced.
  const finished = new Set(pods.filter((pod) => pod.finished).map(({ namespace, name }) => `${namespace}/${name}`));
  const held = grants.filter(({ namespace, pod }) => !finished.has(`${namespace}/${pod}`));
  return vendors.flatMap(({ name, kubernetes }) => {
    const ids = new Set<string>();
    for (const { resource, ids: given } of held) {
      const [domain = ""] = resource.split("/");
      const isOwn = kubernetes.domains.some((own) => domain === own || domain.endsWith(`.${own}`));
      if (!isOwn || VIRTUAL_GPU.test(resource)) continue;
      for (const id of given.slice(0, MAX_IDS)) {
        const device = WHOLE_DEVICE.exec(id.toLowerCase())?.[1];
        if (device && ids.size < MAX_IDS) ids.add(device);
      }
    }
    return ids.size > 0 ? { vendor: name, ids: [...ids] } : [];
  });
}
