import type { Device, DeviceProcess } from "../../agent/model/device.ts";
import type { Allocation } from "../../agent/model/pod.ts";
import type { PodInfo, Share, Workload } from "../../agent/model/workload.ts";
import { counter, gauge } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { DEVICE_LABELS, deviceLabels, devicesByUuid, OWNER_LABELS, ownerLabels, withDevices } from "./scopes.ts";

const allocations: Scope<{ item: Allocation; device: Device }> = {
  labels: [...DEVICE_LABELS, "partition", ...OWNER_LABELS, "resource"],
  items: (snapshot) => withDevices(snapshot, snapshot.allocations),
  values: ({ item, device }) => [...deviceLabels(device), item.partition, ...ownerLabels(item), item.resource],
};

const shares: Scope<{ workload: Workload; share: Share; device: Device }> = {
  labels: [...DEVICE_LABELS, "workload", ...OWNER_LABELS],
  items(snapshot) {
    const devices = devicesByUuid(snapshot);
    return snapshot.workloads.flatMap((workload) =>
      workload.shares.flatMap((share) => {
        const device = devices.get(share.uuid);
        return device ? [{ workload, share, device }] : [];
      }),
    );
  },
  values: ({ workload, device }) => [...deviceLabels(device), workload.name, ...ownerLabels(workload)],
};

const pods: Scope<PodInfo> = {
  labels: ["namespace", "pod"],
  items: (snapshot) => snapshot.pods,
  values: ({ namespace, pod }) => [namespace, pod],
};

/** Named as kube-state-metrics does. Of keys that become equal, the last is kept. */
function podLabels(labels: Record<string, string> | undefined): Record<string, string> {
  return Object.fromEntries(
    Object.entries(labels ?? {}).map(([key, value]) => [`label_${key.replace(/\W/g, "_")}`, value]),
  );
}

export const WORKLOAD_FAMILIES: Family[] = [
  ...familiesOf(allocations, [
    gauge("allocation_info", "The kubelet gave this device to this container, used or not.", () => 1),
  ]),
  ...familiesOf(shares, [
    gauge(
      "workload_memory_used_bytes",
      "Device memory that the workload's processes hold.",
      ({ share }) => share.memoryBytes,
    ),
    gauge("workload_active_ratio", "The workload's part of the device's activity.", ({ share }) => share.activeRatio),
    counter(
      "workload_active_seconds_total",
      "The workload's part of the device's busy time.",
      ({ share }) => share.activeSeconds,
    ),
    counter(
      "workload_energy_joules_total",
      "The workload's part of the device's energy.",
      ({ share }) => share.energyJoules,
    ),
  ]),
  ...familiesOf(pods, [
    gauge("pod_info", "Owner and role of a pod, and its allow-listed labels as `label_NAME`.", {
      labels: ["owner_kind", "owner", "role"],
      read: (pod, emit) => emit(1, [pod.owner?.kind, pod.owner?.name, pod.role], podLabels(pod.labels)),
    }),
  ]),
];

const processes: Scope<{ process: DeviceProcess; device: Device; workload?: Workload }> = {
  labels: [...DEVICE_LABELS, "partition", "pid", "process", "workload", ...OWNER_LABELS],
  items(snapshot) {
    const workloads = new Map<string | undefined, Workload>(
      snapshot.workloads.map((workload) => [workload.id, workload]),
    );
    return snapshot.devices.flatMap(
      (device) =>
        device.processes?.map((process) => ({ process, device, workload: workloads.get(process.workload) })) ?? [],
    );
  },
  values: ({ process, device, workload }) => [
    ...deviceLabels(device),
    process.partition,
    String(process.pid),
    process.name,
    workload?.name,
    ...ownerLabels(workload),
  ],
};

export const PROCESS_FAMILIES: Family[] = familiesOf(processes, [
  gauge("process_info", "A process that holds the device.", () => 1),
  gauge("process_memory_used_bytes", "Device memory that the process holds.", ({ process }) => process.memoryBytes),
  gauge(
    "process_utilization_ratio",
    "The driver's utilization figure for the process.",
    ({ process }) => process.utilization,
  ),
]);
