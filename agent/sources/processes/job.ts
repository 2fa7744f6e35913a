import { within } from "../../../common/deadline.ts";
import { readText } from "../../access/procfs/files.ts";
import { readStat } from "../../access/procfs/stat.ts";
import type { ProcessDetails, ProcessIdentity } from "../../model/process.ts";
import { type Command, parseCommand } from "./command.ts";

const READ_LIMIT_MS = 1000;
/** Node has four threads for files, and a read that is stuck keeps one of them. */
const MAX_STUCK_READS = 2;

/** A process or one of its ancestors. It lives only as long as one pass, because of `commandLine`. */
interface Relative extends Command {
  pid: number;
  startTime: number;
  commandLine: string;
}

export type JobMembership = Pick<ProcessDetails, "program" | "job">;

function worksFor(child: Relative, parent: Relative): boolean {
  if (parent.role === "launcher") return true;
  if (child.role === "launcher" || child.role === "wrapper") return false;
  const isFork = child.commandLine !== "" && child.commandLine === parent.commandLine;
  if (isFork) return true;
  if (parent.role !== "python" && parent.role !== "worker") return false;
  // Lightning's first rank starts its own script again for each further rank.
  return child.role === "worker" || (child.program !== undefined && child.program === parent.program);
}

/** Climbs from a process to the first process of its job. */
async function membershipOf(
  { pid, startTime, ancestors }: ProcessIdentity,
  relativeOf: (pid: number) => Promise<Relative | undefined>,
): Promise<JobMembership> {
  let first = await relativeOf(pid);
  if (first?.startTime !== startTime) return { job: `${pid}-${startTime}` };
  let { program } = first;
  let isBehindWrapper = false;
  for (const ancestor of ancestors) {
    const parent = await relativeOf(ancestor);
    if (!parent) break;
    if (parent.role === "wrapper") {
      isBehindWrapper = true;
      continue;
    }
    // Only a launcher reaches through a shell. What else a shell starts is a job of its own.
    if (isBehindWrapper ? parent.role !== "launcher" : !worksFor(first, parent)) break;
    if (first.role === "worker") program ??= parent.program;
    first = parent;
    isBehindWrapper = false;
  }
  return { program, job: `${first.pid}-${first.startTime}` };
}

/** Makes the function for one pass, which reads an ancestor that many processes share only once. */
export function jobFinder(root: string): () => (process: ProcessIdentity) => Promise<JobMembership> {
  let openReads = 0;

  /** The read blocks while the process is stuck in a driver, so it is given up after a while. */
  async function readCommandLine(pid: number): Promise<string> {
    if (openReads >= MAX_STUCK_READS) return "";
    openReads++;
    const reading = readText(`${root}/${pid}/cmdline`, () => true).finally(() => openReads--);
    return Buffer.from((await within(reading, READ_LIMIT_MS)) ?? "", "latin1").toString();
  }

  async function readRelative(pid: number): Promise<Relative | undefined> {
    const commandLine = await readCommandLine(pid);
    const stat = readStat(root, pid);
    return stat && { pid, startTime: stat.startTime, commandLine, ...parseCommand(commandLine, stat.name) };
  }

  return () => {
    const relatives = new Map<number, Relative | undefined>();
    const relativeOf = async (pid: number): Promise<Relative | undefined> => {
      if (!relatives.has(pid)) relatives.set(pid, await readRelative(pid));
      return relatives.get(pid);
    };
    return (process) => membershipOf(process, relativeOf);
  };
}
