import type { Pod } from "../../model/pod.ts";
import type { ProcessIdentity } from "../../model/process.ts";
import type { PodInfo } from "../../model/workload.ts";

export const SHORT_ID = 12;

export interface PodIndex {
  isEmpty: boolean;
  named(namespace: string, name: string): Pod | undefined;
  of(process: ProcessIdentity): Pod | undefined;
}

export function containerOf(pod: Pod, { containerId }: ProcessIdentity): string | undefined {
  if (!containerId) return undefined;
  const [only, second] = pod.containers;
  if (only && !second && !only.id) return only.name;
  return pod.containers.find(({ id }) => id && containerId.startsWith(id))?.name;
}

function indexOf(pods: readonly Pod[]): PodIndex {
  const byName = new Map<string, Pod>();
  const byUid = new Map<string, Pod>();
  const byContainer = new Map<string, Pod>();
  for (const pod of pods) {
    // A finished pod can linger beside its successor of the same name.
    const name = `${pod.namespace}/${pod.name}`;
    if (!pod.finished || !byName.has(name)) byName.set(name, pod);
    byUid.set(pod.uid, pod);
    for (const { id } of pod.containers) if (id) byContainer.set(id.slice(0, SHORT_ID), pod);
  }
  return {
    isEmpty: pods.length === 0,
    named: (namespace, name) => byName.get(`${namespace}/${name}`),
    of(process) {
      const pod = process.podUid ? byUid.get(process.podUid) : undefined;
      if (pod || !process.containerId) return pod;
      const candidate = byContainer.get(process.containerId.slice(0, SHORT_ID));
      return candidate && containerOf(candidate, process) ? candidate : undefined;
    },
  };
}

/** Gives the same index for as long as the pods are the same. */
export function podIndexer(): (pods: readonly Pod[]) => PodIndex {
  let indexed: readonly Pod[] = [];
  let index = indexOf(indexed);
  return (pods) => {
    if (pods.length !== indexed.length || pods.some((pod, position) => pod !== indexed[position])) {
      indexed = [...pods];
      index = indexOf(pods);
    }
    return index;
  };
}

/** Each pod that any of `mentions` names, once. */
export function podInfos(index: PodIndex, ...mentions: (readonly { namespace?: string; pod?: string }[])[]): PodInfo[] {
  const infos = new Map<string, PodInfo>();
  for (const list of mentions) {
    for (const { namespace, pod } of list) {
      if (!namespace || !pod || infos.has(`${namespace}/${pod}`)) continue;
      const known = index.named(namespace, pod);
      infos.set(`${namespace}/${pod}`, {
        namespace,
        pod,
        owner: known?.owner,
        role: known?.role === "unclear" ? undefined : known?.role,
        labels: known?.labels,
      });
    }
  }
  return [...infos.values()];
}
