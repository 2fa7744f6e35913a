import { readdirSync, readlinkSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import type { TimeSlice } from "../../../../common/time-slice.ts";
import { obstacleOf, readLink } from "../../../access/procfs/files.ts";
import type { Process } from "./processes.ts";

/** A listing of more descriptors than this would hold up the event loop. */
const MANY_DESCRIPTORS = 2000;

/** A process that has a socket open. */
export interface Holder {
  pid: number;
  /** The path of its descriptor. */
  link: string;
  inode: number;
}

/** One system call, so it can precede every request. */
export function stillHolds({ link, inode }: Holder): boolean {
  return readLink(link) === `socket:[${inode}]`;
}

async function descriptorsOf(folder: string): Promise<string[]> {
  // Since Linux 6.2 the size is the number of descriptors. Before that it is 0.
  const { size } = statSync(folder);
  return size > 0 && size <= MANY_DESCRIPTORS ? readdirSync(folder) : readdir(folder);
}

/** The first of `processes` to hold each of these sockets. It stops as soon as all are found. */
export async function findHolders(
  root: string,
  processes: Iterable<Process>,
  inodes: readonly number[],
  timeSlice: TimeSlice,
): Promise<Map<number, Holder>> {
  const wanted = new Map(inodes.map((inode) => [`socket:[${inode}]`, inode]));
  const holders = new Map<number, Holder>();
  for (const process of processes) {
    if (holders.size === wanted.size) break;
    if (process.closed) continue;
    const folder = `${root}/${process.pid}/fd`;
    const note = (error: unknown): string[] => {
      process.closed = obstacleOf(error) === "closed";
      return [];
    };
    for (const descriptor of await descriptorsOf(folder).catch(note)) {
      const link = `${folder}/${descriptor}`;
      try {
        const inode = wanted.get(readlinkSync(link));
        if (inode !== undefined && !holders.has(inode)) holders.set(inode, { pid: process.pid, link, inode });
      } catch (error) {
        note(error);
      }
      if (process.closed || holders.size === wanted.size) break;
      if (timeSlice.due()) await timeSlice.rest();
    }
    if (timeSlice.due()) await timeSlice.rest();
  }
  return holders;
}
