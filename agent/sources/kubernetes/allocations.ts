import type { Device } from "../../model/device.ts";
import type { Allocation, Pod } from "../../model/pod.ts";
import type { Note } from "../../model/snapshot.ts";
import type { DevicePart, VendorTraits } from "../../model/vendor-traits.ts";
import { DeviceIds } from "./device-ids.ts";
import type { Grant } from "./pod-resources.ts";

export const MAX_ALLOCATIONS = 4096;
/** What accelerator vendors hand out beside accelerators. */
const OTHER_HARDWARE = /compute-domain|nic|rdma|sriov|hostdev/;
/** The longest id that the device plugin API allows is 63 characters, and a DRA name 253. */
const MAX_ID_LENGTH = 253;

/** When this many ids of a grant match nothing, it is one of another kind, such as memory by the mebibyte. */
const MANY_IDS = 1024;

export interface Attribution {
  allocations: Allocation[];
  notes: Note[];
}

function podKey(namespace: string, name: string): string {
  return `${namespace}/${name}`;
}

/** What a slot scheduler such as HAMi chose for each grant of slots, where its pod says so. */
function scheduledIds(slotGrants: readonly Grant[], pods: ReadonlyMap<string, Pod>): Map<Grant, string[]> {
  const scheduled = new Map<Grant, string[]>();
  for (const grant of slotGrants) {
    const lists = pods.get(podKey(grant.namespace, grant.pod))?.scheduledDevices;
    if (!lists) continue;
    const siblings = slotGrants.filter((other) => other.pod === grant.pod && other.namespace === grant.namespace);
    const ids = lists.length === siblings.length ? lists[siblings.indexOf(grant)] : undefined;
    if (ids) scheduled.set(grant, ids);
  }
  return scheduled;
}

/** The kubelet's grants as allocations of known devices: each once, in a stable order. */
export function attribute(
  grants: readonly Grant[],
  devices: readonly Device[],
  pods: readonly Pod[],
  vendors: readonly VendorTraits[],
): Attribution {
  const known = new DeviceIds(devices, vendors);
  const podsByName = new Map(pods.map((pod) => [podKey(pod.namespace, pod.name), pod]));
  // Before Kubernetes 1.34 the kubelet also lists pods that have finished, whose devices are free again.
  const held = grants.filter((grant) => !podsByName.get(podKey(grant.namespace, grant.pod))?.finished);
  const slotGrants = new Set(held.filter(({ ids: [id = ""] }) => known.slotOf(id)));
  const scheduled = scheduledIds([...slotGrants], podsByName);

  const partsOf = (grant: Grant): (DevicePart | undefined)[] => {
    const ids = scheduled.get(grant) ?? grant.ids;
    if (slotGrants.has(grant) && !scheduled.has(grant)) {
      const slot = known.slotOf(ids[0] ?? "");
      return [slot?.isOnlyChoice ? { uuid: slot.uuid } : undefined];
    }
    const find = (id: string): DevicePart | undefined =>
      id.length > MAX_ID_LENGTH ? undefined : known.find(id, grant.resource);
    return ids.length > MANY_IDS && !ids.slice(0, MANY_IDS).some(find) ? [undefined] : ids.map(find);
  };

  const allocations = new Map<string, Allocation>();
  const notes = new Map<string, Note>();
  const add = (note: Note): void => void notes.set(note.detail, note);
  for (const grant of held) {
    const { namespace, pod, container, resource } = grant;
    const parts = new Set(partsOf(grant));
    for (const part of parts) {
      if (!part) continue;
      const key = [part.uuid, part.partition, namespace, pod, container].join("/");
      if (allocations.has(key)) continue;
      if (allocations.size < MAX_ALLOCATIONS) allocations.set(key, { ...part, namespace, pod, container, resource });
      else add({ detail: `only ${MAX_ALLOCATIONS} allocations are reported` });
    }
    if (!parts.has(undefined)) continue;
    const vendor = known.vendorOf(resource);
    if (slotGrants.has(grant)) {
      add({
        detail: "some GPUs are shared by slot, and the kubelet does not know which GPU a slot's pod got",
        fix: "for HAMi, allow the pod watch, which reads its annotation",
      });
    } else if (vendor && !OTHER_HARDWARE.test(resource)) {
      const { showAllDevices } = vendor.kubernetes;
      add({
        detail: "some accelerators that the kubelet allocated match no device or partition seen here",
        fix: `give the agent every device of the node${showAllDevices ? ` (${showAllDevices})` : ""}`,
      });
    }
  }
  const inOrder = <T>(map: Map<string, T>): T[] => [...map].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
  return { allocations: inOrder(allocations), notes: inOrder(notes) };
}
