import type { Clock } from "../../../common/clock.ts";
import { within } from "../../../common/deadline.ts";
import { readSmallFile } from "../../access/procfs/files.ts";
import { readCpuTicks, TICK_MS } from "../../access/procfs/stat.ts";
import { readStatus } from "../../access/procfs/status.ts";
import type { ProcessDetails, ProcessIdentity } from "../../model/process.ts";
import type { Facts, Source, SourceResult } from "../../model/source.ts";
import { type JobMembership, jobFinder } from "./job.ts";

/** A round waits this long for the command lines of new processes, which as a rule take a millisecond. */
const WAIT_MS = 100;
/** CPU time is counted in hundredths of a second, so a shorter period would give a coarse figure. */
const MIN_USAGE_PERIOD_MS = 500;
/** Once a process has a figure, it is read as often as the driver lists processes. Rounds are not exactly on time. */
const STEADY_USAGE_PERIOD_MS = 1900;
const USAGE_READS_PER_ROUND = 64;

export interface DetailOptions {
  root: string;
  clock: Clock;
  nameOfUser(uid: number): string;
  namesWorkloadsByProgram: boolean;
}

interface Tracked {
  identity: ProcessIdentity;
  details: ProcessDetails;
  needsJob: boolean;
  cpuTicks?: number;
  usageReadAt?: number;
}

/** In Unix milliseconds. The `btime` of `/proc/stat` would be coarser, and lies deep in a file that can be large. */
function bootTimeOf(root: string, clock: Clock): number | undefined {
  const uptimeSeconds = Number.parseFloat(readSmallFile(`${root}/uptime`) ?? "");
  return Number.isFinite(uptimeSeconds) ? Math.round(clock.wall() - uptimeSeconds * 1000) : undefined;
}

/** Adds to the source of identities what tells one job from another, for the processes that use a device. */
export function withDetails(source: Source, options: DetailOptions): Source {
  const { root, clock, nameOfUser, namesWorkloadsByProgram } = options;
  const startPass = jobFinder(root);
  let tracked = new Map<number, Tracked>();
  let isFindingJobs = false;
  let roundsWithProcesses = 0;

  function track(identities: readonly ProcessIdentity[], known: Facts): void {
    const onDevices = new Set<number>();
    for (const { device } of known.devices) for (const { pid } of device.processes ?? []) onDevices.add(pid);
    const before = tracked;
    tracked = new Map();
    let bootTime: number | undefined;
    for (const identity of identities) {
      const { pid, startTime, name } = identity;
      if (!onDevices.has(pid)) continue;
      const old = before.get(pid);
      if (old?.identity.startTime === startTime) {
        // A new name can mean that the process has begun another program.
        old.needsJob ||= old.identity.name !== name;
        old.identity = identity;
        tracked.set(pid, old);
        continue;
      }
      bootTime ??= bootTimeOf(root, clock);
      const startedAt = bootTime !== undefined && startTime > 0 ? bootTime + startTime * TICK_MS : undefined;
      tracked.set(pid, { identity, details: { pid, startedAt }, needsJob: true });
    }
  }

  function join(process: Tracked, found: JobMembership): void {
    const { details } = process;
    // A process that has set its title since no longer shows its program, and one whose launcher has died keeps its job.
    const program = found.program ?? details.program;
    const workloadName = namesWorkloadsByProgram ? program : undefined;
    process.details = { ...details, program, job: details.job ?? found.job, workloadName };
    process.needsJob = false;
  }

  async function findJobs(processes: readonly Tracked[]): Promise<void> {
    isFindingJobs = true;
    try {
      const find = startPass();
      for (const process of processes) join(process, await find(process.identity));
    } catch {
      // We have run out of files or memory. The processes that are left are tried again in the next round.
    } finally {
      isFindingJobs = false;
    }
  }

  /** Where there are very many processes they take turns, and each figure is a mean over a longer time. */
  function readUsage(now: number): void {
    const lastRead = (process: Tracked): number => process.usageReadAt ?? -MIN_USAGE_PERIOD_MS;
    const periodOf = ({ details }: Tracked): number =>
      details.hostCpuCores === undefined ? MIN_USAGE_PERIOD_MS : STEADY_USAGE_PERIOD_MS;
    const due = [...tracked.values()].filter((process) => now - lastRead(process) >= periodOf(process));
    for (const process of due.sort((a, b) => lastRead(a) - lastRead(b)).slice(0, USAGE_READS_PER_ROUND)) {
      const { pid } = process.identity;
      const { uid, residentBytes } = readStatus(root, pid);
      const cpuTicks = readCpuTicks(`${root}/${pid}`);
      const ticks = cpuTicks !== undefined && process.cpuTicks !== undefined ? cpuTicks - process.cpuTicks : -1;
      process.details = {
        ...process.details,
        user: uid === undefined ? process.details.user : nameOfUser(uid),
        hostCpuCores: ticks < 0 ? undefined : (ticks * TICK_MS) / (now - lastRead(process)),
        hostMemoryBytes: residentBytes,
      };
      process.cpuTicks = cpuTicks;
      process.usageReadAt = now;
    }
  }

  function completed(result: SourceResult, identities: ProcessIdentity[]): SourceResult {
    const processDetails = Array.from(tracked.values(), (process) => process.details);
    if (processDetails.length === 0) return result;
    const isAwaited = ({ pid }: { pid: number }): boolean => tracked.has(pid) && !tracked.get(pid)?.details.job;
    // A process stays unnamed until its program is known, so that it does not start a series under another name first.
    const processes = namesWorkloadsByProgram ? identities.filter((identity) => !isAwaited(identity)) : identities;
    const warming = roundsWithProcesses === 1 || processDetails.some(isAwaited);
    return { ...result, warming: warming || undefined, facts: { processes, processDetails } };
  }

  return {
    ...source,
    async sample(known) {
      const result = await source.sample(known);
      const identities = result.facts?.processes ?? [];
      track(identities, known);
      if (tracked.size > 0) roundsWithProcesses++;
      readUsage(clock.now());
      const newcomers = [...tracked.values()].filter((process) => process.needsJob);
      if (newcomers.length > 0 && !isFindingJobs) await within(findJobs(newcomers), WAIT_MS);
      return completed(result, identities);
    },
  };
}
