import type { Seat } from "../../model/demo.ts";
import type { ProcessDetails } from "../../model/process.ts";

const GIB = 2 ** 30;

/** A worker keeps one core busy while its device works, and has others load its data unless it serves a model. */
export function detailsAt({ tenant, pid }: Seat, seconds: number, startedAt: number): ProcessDetails {
  const { job } = tenant;
  const script = job.worker === "python3" ? `${job.name}.py` : job.worker;
  return {
    pid,
    program: job.serving?.engine ?? script,
    user: "demo",
    startedAt,
    job: `${tenant.pid}-1000`,
    hostCpuCores: job.load.at(seconds) * (job.serving ? 1 : 2.5),
    hostMemoryBytes: (job.serving ? 4 : 9) * GIB,
  };
}
