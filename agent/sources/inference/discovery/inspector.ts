import type { TimeSlice } from "../../../../common/time-slice.ts";
import { readCgroup } from "../../../access/procfs/cgroup.ts";
import { readText } from "../../../access/procfs/files.ts";
import { readStat } from "../../../access/procfs/stat.ts";
import type { RoleSign } from "../../../model/engine.ts";
import type { EngineTable } from "../engines/tables/table.ts";
import { findHolders, type Holder } from "./holders.ts";
import { type EnginePort, type Launch, readLaunch } from "./launch.ts";
import type { ProcessTable } from "./processes.ts";

export const MAX_RELATIVES = 512;

// PyTorch links Gloo, and often NCCL, into its own libraries. We do not read AMD's GPUs, but must not disturb their
// jobs either, so their /dev/kfd counts too.
const COLLECTIVE =
  /\/lib(?:[nr]ccl|gloo|mpi|open-(?:pal|rte)|pmix|uc[cpstx][.-]|nixl|nvshmem|torch|cuda\.so)|\/dev\/kfd/;

/** The process behind a listener. */
export interface Owner extends Pick<Launch, "isAgent" | "forwardsTo"> {
  pid: number;
  name?: string;
  /** Absent when its descriptors are closed to us, and only its command line names the port. */
  holder?: Holder;
  podUid?: string;
  /** The engine that it is, or was started by. */
  engine?: EngineTable;
  enginePort?: EnginePort;
  /** It was itself started to serve that port, which is neither a guess nor an ancestor's. */
  chosePort: boolean;
  role?: RoleSign;
}

/** Looks into processes for one pass, and reads each file at most once. */
export class Inspector {
  readonly #table: ProcessTable;
  readonly #timeSlice: TimeSlice;
  /** A process that has mapped one of these holds an accelerator. */
  readonly #driverFile: RegExp;
  readonly #launches = new Map<number, Launch>();
  readonly #collective = new Map<number, boolean | undefined>();

  constructor(table: ProcessTable, timeSlice: TimeSlice, driverFile: RegExp) {
    this.#driverFile = driverFile;
    this.#table = table;
    this.#timeSlice = timeSlice;
  }

  async #launchOf(pid: number): Promise<Launch> {
    const launch = this.#launches.get(pid) ?? (await readLaunch(this.#table.root, pid));
    this.#launches.set(pid, launch);
    return launch;
  }

  async #describe(pid: number, lineage: readonly number[], port: number): Promise<Owner> {
    const launches: Launch[] = [];
    for (const one of lineage) launches.push(await this.#launchOf(one));
    const { root } = this.#table;
    const { enginePorts } = await this.#launchOf(pid);
    return {
      pid,
      name: readStat(root, pid)?.name,
      podUid: readCgroup(root, pid)?.podUid,
      isAgent: launches[0]?.isAgent ?? false,
      forwardsTo: launches[0]?.forwardsTo,
      engine: launches.find(({ engine }) => engine)?.engine,
      enginePort: launches.flatMap(({ enginePorts }) => enginePorts).find((one) => one.port === port),
      chosePort: enginePorts.some((one) => one.port === port && one.isCertain),
      role: launches.find(({ role }) => role)?.role,
    };
  }

  /** Forked workers share their parent's socket, which then belongs to the topmost of them. */
  async ownerOf(found: Holder, port: number): Promise<Owner> {
    const { root } = this.#table;
    const lineage = this.#table.lineage(found.pid);
    let holder = found;
    for (const parent of lineage.slice(1).flatMap((pid) => this.#table.get(pid) ?? [])) {
      const above = (await findHolders(root, [parent], [found.inode], this.#timeSlice)).get(found.inode);
      if (!above || readStat(root, parent.pid)?.name === "systemd") break;
      holder = above;
    }
    return { ...(await this.#describe(holder.pid, lineage, port)), holder };
  }

  /** The one engine, among processes whose descriptors are closed to us, that was started to serve this port. */
  async presumedOwnerOf(pids: readonly number[], port: number): Promise<Owner | undefined> {
    const claimants: number[] = [];
    for (const pid of pids) {
      if (!this.#table.get(pid)?.closed) continue;
      if ((await this.#launchOf(pid)).enginePorts.some((one) => one.port === port)) claimants.push(pid);
    }
    const [topmost, ...others] = claimants.filter(
      (pid) => !this.#table.lineage(pid).some((above) => above !== pid && claimants.includes(above)),
    );
    return topmost === undefined || others.length > 0 ? undefined : this.#describe(topmost, [topmost], port);
  }

  /** Whether a flag or variable of one of these processes puts a rendezvous or side channel on this port. */
  async reserves(pids: readonly number[], port: number): Promise<boolean> {
    for (const pid of pids.slice(0, MAX_RELATIVES)) {
      if ((await this.#launchOf(pid)).sideChannels.includes(port)) return true;
    }
    return false;
  }

  /** Whether one of `job`, which includes the process itself, may do collective communication. In doubt it may. */
  async isInJob(pid: number, job: readonly number[]): Promise<boolean> {
    if (job.length > MAX_RELATIVES) return true;
    for (const one of job) {
      if ((await this.#launchOf(one)).isDistributed || ((await this.#hasCollective(one)) ?? one === pid)) return true;
    }
    return false;
  }

  async #hasCollective(pid: number): Promise<boolean | undefined> {
    if (!this.#collective.has(pid)) {
      let [found, tail] = [false, ""];
      const maps = await readText(`${this.#table.root}/${pid}/maps`, (piece) => {
        const text = tail + piece;
        found = COLLECTIVE.test(text) || this.#driverFile.test(text);
        tail = piece.slice(-32);
        return found;
      });
      this.#collective.set(pid, maps === undefined ? undefined : found);
    }
    return this.#collective.get(pid);
  }
}
