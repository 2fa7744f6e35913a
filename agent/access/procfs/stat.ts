import { readSmallFile } from "./files.ts";

export interface ProcessStat {
  /** The kernel's name for the process, at most 15 bytes. Never a command line. */
  name: string;
  /** 0 when the parent is outside this PID namespace. */
  parent: number;
  /** Clock ticks since boot. With the PID it tells a reused PID apart. */
  startTime: number;
  kernelThread: boolean;
}

/** The length of the clock tick in which `/proc` counts time. It is the same on every machine that we run on. */
export const TICK_MS = 10;

const PF_KTHREAD = 0x0020_0000;
// Positions among the fields that follow the name; see proc_pid_stat(5).
const PARENT = 1;
const FLAGS = 6;
const USER_TICKS = 11;
const SYSTEM_TICKS = 12;
const START_TIME = 19;

function whole(field: string | undefined): number | undefined {
  return field !== undefined && /^\d{1,15}$/.test(field) ? Number(field) : undefined;
}

export function parseStat(text: string): ProcessStat | undefined {
  // A name may hold spaces, parentheses and line breaks, so only the last parenthesis ends it.
  const open = text.indexOf("(");
  const close = text.lastIndexOf(")");
  if (open < 0 || close < open) return undefined;
  const rest = text.slice(close + 1).trim();
  const fields = rest.split(" ", START_TIME + 1);
  const parent = whole(fields[PARENT]);
  const startTime = whole(fields[START_TIME]);
  if (parent === undefined || startTime === undefined) return undefined;
  const kernelThread = ((whole(fields[FLAGS]) ?? 0) & PF_KTHREAD) !== 0;
  return { name: text.slice(open + 1, close), parent, startTime, kernelThread };
}

/** The CPU time that the process with this folder has used, in hundredths of a second. */
export function readCpuTicks(folder: string): number | undefined {
  const text = readSmallFile(`${folder}/stat`) ?? "";
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const user = whole(fields[USER_TICKS]);
  const system = whole(fields[SYSTEM_TICKS]);
  return user === undefined || system === undefined ? undefined : user + system;
}

/** A partial copy of /proc may have no `stat`. */
function readWithoutStat(folder: string): ProcessStat | undefined {
  const status = readSmallFile(`${folder}/status`) ?? "";
  const name = readSmallFile(`${folder}/comm`)?.trimEnd() ?? /^Name:\s(.*)$/m.exec(status)?.[1];
  const parent = Number(/^PPid:\s+(\d{1,9})/m.exec(status)?.[1] ?? 0);
  return name === undefined ? undefined : { name, parent, startTime: 0, kernelThread: false };
}

export function readStat(root: string, pid: number): ProcessStat | undefined {
  const stat = parseStat(readSmallFile(`${root}/${pid}/stat`) ?? "") ?? readWithoutStat(`${root}/${pid}`);
  // A process that sets its title can begin its name with a command line.
  if (stat) stat.name = stat.name.replace(/ -.*/s, "");
  return stat;
}
