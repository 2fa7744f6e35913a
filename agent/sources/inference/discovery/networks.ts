import { existsSync } from "node:fs";
import type { TimeSlice } from "../../../../common/time-slice.ts";
import { readCgroup } from "../../../access/procfs/cgroup.ts";
import { isCopy } from "../../../access/procfs/namespace.ts";
import { readAddresses } from "./addresses.ts";
import { networkKeyOf, type ProcessTable } from "./processes.ts";
import { countSockets, readSockets, type Socket } from "./sockets.ts";

/** A network namespace. */
export interface Network {
  /** The agent is in it. */
  own: boolean;
  /** Its `net` folder under the proc root. */
  folder: string;
  /** Oldest first. */
  pids: number[];
  sockets: Socket[];
  /** Without loopback. */
  addresses: string[];
  /** Set when the whole namespace is one container's or one pod's. */
  container?: { podUid?: string };
}

interface Remembered {
  network: Network;
  /** The pass that read it, and how it looked then. */
  pass: number;
  members: string;
  counts: string;
  /** It had listeners only, and no connection. */
  isIdle: boolean;
  /** The pass in which its processes last changed. */
  changed: number;
}

/** An engine can load for this many passes before it listens. */
const LOADING_PASSES = 180;

/**
 * For each table the kernel walks the connections of the whole node, so a namespace is read again only as often as
 * its signs of change warrant. Equal counts hide a new listener only when a connection closed meanwhile.
 */
function isDue(last: Remembered, members: string, counts: string, pass: number): boolean {
  const mayHaveChanged = counts !== last.counts || (!last.isIdle && pass - last.changed < LOADING_PASSES);
  return members !== last.members || pass - last.pass >= (mayHaveChanged ? 2 : 12);
}

/** The agent's own namespace is read whenever there is a sign of change, and at least this many passes apart. */
const OWN_REFRESH_PASSES = 3;

const inodesOf = (sockets: readonly Socket[]): string => sockets.map(({ inode }) => inode).join();

/** Finds the node's network namespaces and their listeners. */
export class Networks {
  readonly #table: ProcessTable;
  #remembered = new Map<string, Remembered>();
  #own: Network | undefined;
  /** How the agent's namespace looked when it was last read, and in which pass that was. */
  #ownSigns: { signs: string; pass: number } | undefined;

  constructor(table: ProcessTable) {
    this.#table = table;
  }

  /** The agent's own comes first. No socket is in two of them. */
  async read(timeSlice: TimeSlice): Promise<[Network, ...Network[]]> {
    const members = new Map<string, number[]>();
    for (const { pid, network } of this.#table.all()) {
      if (network === undefined) continue;
      const pids = members.get(network) ?? [];
      pids.push(pid);
      members.set(network, pids);
    }
    if (timeSlice.due()) await timeSlice.rest();

    const ownKey = this.#ownKey(members) ?? "";
    const ownPids = members.get(ownKey) ?? [];
    members.delete(ownKey);
    this.#own = await this.#refreshOwn(ownPids);

    const networks: [Network, ...Network[]] = [this.#own];
    const byInode = new Map(this.#own.sockets.map(({ inode }) => [inode, networks[0]]));
    const remembered = new Map<string, Remembered>();
    for (const [key, pids] of members) {
      const entry = await this.#refresh(this.#remembered.get(key), pids);
      remembered.set(key, entry);

      // Processes that are closed to us give their namespace another key than those that are open.
      const same = entry.network.sockets.map(({ inode }) => byInode.get(inode)).find(Boolean);
      if (same) {
        for (const pid of pids) same.pids.push(pid);
      } else {
        const network = { ...entry.network, pids: [...pids] };
        for (const { inode } of network.sockets) byInode.set(inode, network);
        networks.push(network);
      }
      if (timeSlice.due()) await timeSlice.rest();
    }
    this.#remembered = remembered;
    return networks;
  }

  /** Has the next pass read this namespace, whatever the signs. */
  forget({ own, sockets }: Network): void {
    if (own) this.#ownSigns = undefined;
    for (const [key, { network }] of this.#remembered) if (network.sockets === sockets) this.#remembered.delete(key);
  }

  #ownKey(members: ReadonlyMap<string, number[]>): string | undefined {
    const { root } = this.#table;
    if (existsSync(`${root}/self`)) return networkKeyOf(`${root}/self`);
    const real = networkKeyOf("/proc/self") ?? "";
    // A copy of /proc has no `self`, and is taken for that of the host on which the agent runs.
    if (members.has(real) || existsSync(`${root}/net`) || !isCopy(root)) return real;
    return [...members].find(([, pids]) => !this.#containerOf(pids))?.[0];
  }

  async #refreshOwn(pids: number[]): Promise<Network> {
    const { root, pass } = this.#table;
    const last = this.#own;
    const counts = last ? countSockets(last.folder) : [];
    const signs = `${pids.length} ${pids.at(-1)} ${counts}`;
    const isRecent = pass - (this.#ownSigns?.pass ?? -Infinity) < OWN_REFRESH_PASSES;
    if (last && counts[0] !== undefined && isRecent && signs === this.#ownSigns?.signs) return { ...last, pids };
    const folders = [`${root}/self/net`, `${root}/net`, ...this.#foldersOf(pids)];
    const read = await this.#readFirst(folders, last);
    this.#ownSigns = { signs, pass };
    return { ...read, own: true, pids };
  }

  async #refresh(last: Remembered | undefined, pids: number[]): Promise<Remembered> {
    const { pass } = this.#table;
    const folders = this.#foldersOf(pids);
    const [ipv4 = Number.NaN, ipv6 = 0] = countSockets(folders[0] ?? "");
    const members = `${pids.length} ${pids.at(-1)}`;
    const counts = `${ipv4} ${ipv6}`;
    if (last && !isDue(last, members, counts, pass)) return last;
    const read = await this.#readFirst(folders, last?.network);
    const network = { ...read, own: false, pids, container: this.#containerOf(pids) };
    const changed = last?.members === members ? last.changed : pass;
    return { network, pass, members, counts, isIdle: ipv4 + ipv6 === read.sockets.length, changed };
  }

  #foldersOf(pids: readonly number[]): string[] {
    return pids.slice(0, 8).map((pid) => `${this.#table.root}/${pid}/net`);
  }

  /** A process can end at any moment, so the next one's view is tried. */
  async #readFirst(folders: string[], before?: Network): Promise<Pick<Network, "folder" | "sockets" | "addresses">> {
    for (const folder of folders) {
      const sockets = await readSockets(folder);
      if (!sockets) continue;
      const isSettled = before && before.addresses.length > 0 && inodesOf(before.sockets) === inodesOf(sockets);
      return { folder, sockets, addresses: isSettled ? before.addresses : await readAddresses(folder) };
    }
    return { folder: folders[0] ?? "", sockets: [], addresses: [] };
  }

  /** The oldest process of a pod's namespace is the pod's. That of the host's namespace is in no container. */
  #containerOf([oldest]: readonly number[]): Network["container"] {
    if (oldest === undefined) return undefined;
    const { podUid, containerId } = readCgroup(this.#table.root, oldest) ?? {};
    return podUid || containerId ? { podUid } : undefined;
  }
}
