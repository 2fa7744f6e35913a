import type { RoleSign } from "./engine.ts";
import type { PodOwner } from "./schemas/pod.ts";

export type * from "./schemas/pod.ts";

/** A pod of this node. One source reports each pod once. */
export interface Pod {
  namespace: string;
  name: string;
  /** As it appears in cgroup paths, with dashes; for a static pod that is its configuration hash. */
  uid: string;
  /** `id` has no runtime prefix, and may be only the start of the container's id. */
  containers: { name: string; id?: string }[];
  owner?: PodOwner;
  role?: RoleSign;
  /** Only those on the allow-list. */
  labels?: Record<string, string>;
  /** Its own addresses: none for a pod on the host's network, or one that has finished. */
  addresses?: string[];
  /** Ports that the pod declares for metrics, by name or annotation. */
  metricsPorts?: { port: number; path?: string }[];
  /** All its containers have ended for good. */
  finished?: boolean;
  /** It is being deleted, or has done its work, so the end of its processes is no fault. */
  ending?: boolean;
  /** The device ids that a GPU-sharing scheduler chose: one list for each container that has any, in order. */
  scheduledDevices?: string[][];
}
