import type { DeviceProcess } from "../../../agent/model/device.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Share, Workload } from "../../../agent/model/workload.ts";

/** What has a row, a colour and a history of its own: a job, or a workload that is not made of jobs, such as a pod. */
export interface Owner extends Workload {
  /** The id of the workload that it is, or is a part of. */
  workload: string;
  owns(process: DeviceProcess, share: Share): boolean;
}

/** Jobs take the place of their workload, which may be no more than a name that they share, such as `python`. */
export function ownersOf({ workloads, jobs = [], devices }: Snapshot): Owner[] {
  const jobIds = new Set(jobs.map(({ id }) => id));
  const processes = devices.flatMap((device) => device.processes ?? []);
  const inJobs = processes.filter(({ job }) => job !== undefined && jobIds.has(job));
  const split = new Set(inJobs.map(({ workload }) => workload));
  const whole = workloads
    .filter(({ id }) => !split.has(id))
    .map(
      (workload): Owner => ({
        ...workload,
        workload: workload.id,
        owns: (process, { pids }) => (process.workload ? process.workload === workload.id : pids.includes(process.pid)),
      }),
    );
  const separate = jobs.map(({ id, name, workload, shares }): Owner => {
    const around = workloads.find((one) => one.id === workload);
    const kind = around?.kind ?? "process";
    // A container's name or a Slurm job's number says more than the program does, so it stays.
    const title = around && kind !== "process" ? `${around.name} ${name}` : name;
    return { id: `job ${id}`, name: title, kind, shares, workload, owns: (process) => process.job === id };
  });
  return [...whole, ...separate];
}
