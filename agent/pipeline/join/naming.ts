import type { Device, DeviceProcess } from "../../model/device.ts";
import type { Allocation } from "../../model/pod.ts";
import type { ProcessDetails, ProcessIdentity } from "../../model/process.ts";
import type { Workload } from "../../model/workload.ts";
import { containerOf, type PodIndex, SHORT_ID } from "./pods.ts";
import { createRetention, GRACE_MS } from "./retention.ts";

export type WorkloadName = Omit<Workload, "shares">;

/** What one round knows of who is who. */
export interface Directory {
  identities: ReadonlyMap<number, ProcessIdentity>;
  details: ReadonlyMap<number, ProcessDetails>;
  pods: PodIndex;
  allocations: readonly Allocation[];
}

// The id is made of the labels alone, so two workloads can never have the same series.
function inPod(namespace: string, pod: string, container?: string): WorkloadName {
  return { id: `pod:${namespace}/${pod}/${container ?? ""}`, name: pod, kind: "pod", namespace, pod, container };
}

function plain(name: string, kind: Workload["kind"]): WorkloadName {
  return { id: `name:${name}`, name, kind };
}

function nameOf(process: ProcessIdentity, pods: PodIndex): WorkloadName | undefined {
  const pod = pods.of(process);
  if (pod) return inPod(pod.namespace, pod.name, containerOf(pod, process));
  const container = process.containerId?.slice(0, SHORT_ID);
  if (container) return { id: `container:${container}`, name: container, kind: "container", container };
  if (process.podUid) return plain(`pod-${process.podUid}`, "pod");
  if (process.slurmJob) return plain(`slurm-${process.slurmJob}`, "slurm");
  return process.name ? plain(process.name, "process") : undefined;
}

const cgroupOf = (process: ProcessIdentity): string => `${process.podUid}/${process.containerId}`;

const MAX_PAST_HOLDERS = 2048;

/** Whether `process` belongs to the pod of `holder`, as far as can be told. */
type Belongs = (process: ProcessIdentity, holder: Allocation) => boolean;

/**
 * Names, by cgroup, for containers that the list of pods does not name. A container takes the name of an allocation
 * only if, on every device that it uses, it is the one container of a pod and that is the one allocation.
 */
function namesByAllocation(
  devices: readonly Device[],
  directory: Directory,
  belongs: Belongs,
): Map<string, WorkloadName | undefined> {
  const names = new Map<string, WorkloadName | undefined>();
  for (const { uuid, processes = [] } of devices) {
    const users = new Map<string | undefined, Map<string, ProcessIdentity>>();
    for (const { pid, partition } of processes) {
      const process = directory.identities.get(pid);
      if (process?.podUid) users.set(partition, (users.get(partition) ?? new Map()).set(cgroupOf(process), process));
    }
    const allocations = users.size > 0 ? directory.allocations.filter((allocation) => allocation.uuid === uuid) : [];
    for (const [partition, containers] of users) {
      const [holder, another] = allocations.filter((allocation) => !partition || allocation.partition === partition);
      for (const [cgroup, process] of containers) {
        const certain = holder && !another && containers.size === 1 && belongs(process, holder);
        const name = certain ? inPod(holder.namespace, holder.pod, holder.container) : undefined;
        names.set(cgroup, !names.has(cgroup) || names.get(cgroup)?.id === name?.id ? name : undefined);
      }
    }
  }
  return names;
}

type Namer = (process: DeviceProcess) => WorkloadName | undefined;

/** Makes one round's function from a device's process to its workload. */
export function createNaming(): (devices: readonly Device[], directory: Directory, at: number) => Namer {
  let cachedFor: PodIndex | undefined;
  let cache = new WeakMap<ProcessIdentity, WorkloadName | undefined>();
  const firstUsers = createRetention<{ podUid?: string; at?: number }>(() => ({}), MAX_PAST_HOLDERS);

  return (devices, directory, at) => {
    firstUsers.sweep(at);
    // The kubelet's list can be seconds old, and then still has the pod that held the device before this one.
    const belongs: Belongs = (process, { namespace, pod }) => {
      const listed = directory.pods.named(namespace, pod);
      if (!directory.pods.isEmpty) return listed !== undefined && listed === directory.pods.of(process);
      const user = firstUsers.use(`${namespace}/${pod}`, at);
      // A pod can be made again under its name, so the first user's claim ends some time after that user.
      if (user.podUid !== process.podUid && at - (user.at ?? -Infinity) <= GRACE_MS) return false;
      user.podUid = process.podUid;
      user.at = at;
      return true;
    };
    if (directory.pods !== cachedFor) {
      cachedFor = directory.pods;
      cache = new WeakMap();
    }
    let allocated: Map<string, WorkloadName | undefined> | undefined;

    return ({ pid, name: toolName }) => {
      const process = directory.identities.get(pid);
      if (!process) return toolName ? plain(toolName, "process") : undefined;
      if (!cache.has(process)) cache.set(process, nameOf(process, directory.pods));
      const name = cache.get(process);
      const program = name?.kind === "process" && directory.details.get(pid)?.workloadName;
      if (program) return plain(program, "process");
      if (!process.podUid || (name?.pod && name.container) || directory.allocations.length === 0) return name;
      allocated ??= namesByAllocation(devices, directory, belongs);
      return allocated.get(cgroupOf(process)) ?? name;
    };
  };
}
