import { hostname } from "node:os";

/** In a pod the host name is the pod's own, so the node's comes from the variable that the DaemonSet sets. */
export function nodeName(): string {
  return process.env.NODE_NAME?.trim() || hostname();
}
