import type { TimeSlice } from "../../../../common/time-slice.ts";
import { readCgroup } from "../../../access/procfs/cgroup.ts";
import { readText } from "../../../access/procfs/files.ts";
import { readStat } from "../../../access/procfs/stat.ts";
import type { EngineTable } from "../engines/tables/table.ts";
import type { EngineOptions } from "./engine-options.ts";
import { findHolders, type Holder } from "./holders.ts";
import { type EnginePort, type Launch, readLaunch, type SidecarPort } from "./launch.ts";
import type { ProcessTable } from "./processes.ts";

export const MAX_RELATIVES = 512;

// PyTorch links Gloo, and often NCCL, into its own libraries. We do not read AMD's GPUs, but must not disturb their
// jobs either, so their /dev/kfd counts too.
const COLLECTIVE =
  /\/lib(?:[nr]ccl|gloo|mpi|open-(?:pal|rte)|pmix|uc[cpstx][.-]|nixl|nvshmem|torch|cuda\.so)|\/dev\/kfd/;

/** The process behind a listener. */
export interface Owner extends EngineOptions, Pick<Launch, "isAgent" | "isInNim" | "forwardsTo" | "sleepSeconds"> {
  pid: number;
  /** Its folder under the proc root. */
  folder: string;
  name?: string;
  /** Absent when its descriptors are closed to us, and only its command line names the port. */
  holder?: Holder;
  podUid?: string;
  /** The engine that it is, or was started by. */
  engine?: EngineTable;
  enginePort?: EnginePort;
  /** It was itself started to serve that port, which is neither a guess nor an ancestor's. */
  chosePort: boolean;
  sidecarPort?: SidecarPort;
  /** llama.cpp's router started it, and ends it again when its model is no longer wanted. */
  isStartedOnDemand: boolean;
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
    const own = await this.#launchOf(pid);
    const above = launches.slice(lineage.indexOf(pid) + 1);
    const host = above.find(({ engine }) => engine?.ownsChildren);
    const server = launches.find(({ enginePorts }) => enginePorts.some((one) => one.port === port));
    const options = launches.flatMap((launch) => launch.options ?? []);
    return {
      pid,
      folder: `${root}/${pid}`,
      name: readStat(root, pid)?.name,
      podUid: readCgroup(root, pid)?.podUid,
      isAgent: launches[0]?.isAgent ?? false,
      isInNim: launches.some(({ isInNim }) => isInNim),
      forwardsTo: launches[0]?.forwardsTo,
      sidecarPort: own.sidecarPorts.find((one) => one.port === port),
      engine: host?.engine ?? launches.find(({ engine }) => engine)?.engine,
      enginePort: host ? undefined : server?.enginePorts.find((one) => one.port === port),
      chosePort: own.enginePorts.some((one) => one.port === port && one.isCertain),
      isStartedOnDemand: own.engine?.sleepSetting !== undefined && above[0]?.engine === own.engine,
      sleepSeconds: own.sleepSeconds,
      role: options.find(({ role }) => role)?.role,
      slots: options.find(({ slots }) => slots)?.slots,
      cpuSetting: options.find(({ cpuSetting }) => cpuSetting)?.cpuSetting,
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

  /** The one engine or sidecar, among processes whose descriptors are closed to us, that was started to serve this port. */
  async presumedOwnerOf(pids: readonly number[], port: number): Promise<Owner | undefined> {
    const claimants: number[] = [];
    for (const pid of pids) {
      if (!this.#table.get(pid)?.closed) continue;
      const { enginePorts, sidecarPorts } = await this.#launchOf(pid);
      if ([...enginePorts, ...sidecarPorts].some((one) => one.port === port)) claimants.push(pid);
    }
    const [topmost, ...others] = claimants.filter(
      (pid) => !this.#table.lineage(pid).some((above) => above !== pid && claimants.includes(above)),
    );
    if (topmost === undefined || others.length > 0) return undefined;
    return this.#describe(topmost, this.#table.lineage(topmost), port);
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
      let found = false;
      let tail = "";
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
