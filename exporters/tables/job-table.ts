import { groupOf, pidsInShort } from "../../agent/model/job.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Workload } from "../../agent/model/workload.ts";
import { type Table, tableOf } from "../../common/table.ts";
import { formatBytes, formatPercent, formatSeconds, formatWatts } from "../../common/text/format.ts";

/** A row for each job on each of its devices. */
export function jobTable({ jobs = [], devices, workloads, time }: Snapshot): Table {
  const rows = jobs.flatMap((job) =>
    job.shares.map((share) => {
      const device = devices.find(({ uuid }) => uuid === share.uuid);
      const workload = workloads.find(({ id }) => id === job.workload);
      const processes = groupOf(device?.processes?.filter((process) => process.job === job.id) ?? []);
      return { job, share, device, workload, processes };
    }),
  );
  const ageOf = (startedAt?: number): string => formatSeconds(startedAt && Math.max(0, time - startedAt) / 1000);
  return tableOf("Jobs", rows, [
    ["Program", ({ job }) => job.name],
    ["Workload", ({ workload }) => workload?.name],
    ["User", ({ processes }) => processes.user],
    ["PID", ({ processes }) => pidsInShort(processes)],
    ["Age", ({ processes }) => ageOf(processes.startedAt)],
    ["Device", ({ device }) => device?.device],
    ["Active", ({ share }) => formatPercent(share.activeRatio)],
    ["Memory", ({ share }) => formatBytes(share.memoryBytes)],
    ["Power", ({ share }) => formatWatts(share.powerWatts)],
    ["Host CPU", ({ processes }) => formatPercent(processes.hostCpuCores)],
    ["Host RAM", ({ processes }) => formatBytes(processes.hostMemoryBytes)],
  ]);
}

/** The workloads that the table of jobs does not cover whole: pods, and those with a process of no known job. */
export function workloadsBesideJobs({ jobs = [], devices, workloads }: Snapshot): Workload[] {
  const listed = new Set<string | undefined>(jobs.map(({ id }) => id));
  const processes = devices.flatMap((device) => device.processes ?? []);
  const covered = new Set(processes.filter(({ job }) => listed.has(job)).map(({ workload }) => workload));
  for (const { job, workload } of processes) if (!listed.has(job)) covered.delete(workload);
  return workloads.filter(({ id }) => !covered.has(id));
}
