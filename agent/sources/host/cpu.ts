import type { Host, HostCounters } from "../../model/host.ts";
import type { CpuTicks } from "./parse.ts";

const TICKS_PER_SECOND = 100;

export interface CpuReading {
  gauges: Pick<Host, "cpuCount" | "cpuUtilization" | "cpuIowait" | "cpuBusiest">;
  counters: Pick<HostCounters, "cpuBusySeconds" | "cpuIowaitSeconds">;
}

function sharesOf(now: CpuTicks, before: CpuTicks | undefined): { busy: number; iowait: number } | undefined {
  if (!before) return undefined;
  // The kernel moves time between idle and iowait afterwards, so either alone can go down.
  const busy = now.busy - before.busy;
  const resting = now.idle + now.iowait - before.idle - before.iowait;
  if (busy < 0 || resting < 0 || busy + resting === 0) return undefined;
  const iowait = Math.min(resting, Math.max(0, now.iowait - before.iowait));
  return { busy: busy / (busy + resting), iowait: iowait / (busy + resting) };
}

/** Turns each reading of `/proc/stat` into shares of the time since the one before. */
export function cpuMeter(): (cpus: Map<string, CpuTicks>) => CpuReading | undefined {
  let previous = new Map<string, CpuTicks>();
  const highest = { busy: 0, iowait: 0 };
  return (cpus) => {
    const before = previous;
    previous = cpus;
    const all = cpus.get("");
    if (!all) return undefined;
    let cpuBusiest: number | undefined;
    for (const [number, ticks] of cpus) {
      const shares = number === "" ? undefined : sharesOf(ticks, before.get(number));
      if (shares) cpuBusiest = Math.max(cpuBusiest ?? 0, shares.busy);
    }
    const shares = sharesOf(all, before.get(""));
    highest.busy = Math.max(highest.busy, all.busy);
    highest.iowait = Math.max(highest.iowait, all.iowait);
    return {
      gauges: {
        cpuCount: cpus.size - 1 || undefined,
        cpuUtilization: shares?.busy,
        cpuIowait: shares?.iowait,
        cpuBusiest,
      },
      counters: {
        cpuBusySeconds: highest.busy / TICKS_PER_SECOND,
        cpuIowaitSeconds: highest.iowait / TICKS_PER_SECOND,
      },
    };
  };
}
