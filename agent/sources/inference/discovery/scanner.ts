import { TimeSlice } from "../../../../common/time-slice.ts";
import { driverFilePattern } from "../../../access/procfs/device-files.ts";
import { readSmallFile } from "../../../access/procfs/files.ts";
import { ownPid } from "../../../access/procfs/namespace.ts";
import type { VendorTraits } from "../../../model/vendor-traits.ts";
import { findHolders, stillHolds } from "./holders.ts";
import { Inspector, type Owner } from "./inspector.ts";
import { type Network, Networks } from "./networks.ts";
import { DEFAULT_EPHEMERAL, isConventional, type PortRange, parseEphemeral } from "./ports.ts";
import { type Process, ProcessTable } from "./processes.ts";
import type { Socket } from "./sockets.ts";

export const MAX_LISTENERS = 4096;

/** A listener, and what has been learned about it. That is kept for as long as the socket lives. */
export interface Listening extends Socket {
  /** Never the same for two sockets. */
  key: string;
  network: Network;
  isEphemeral: boolean;
  owner?: Owner;
  /** The pass that last looked for its owner. */
  searched: number;
  /** These two cost many reads, so they are worked out only for a listener that would be contacted. */
  isReserved?: boolean;
  isInJob?: boolean;
}

export interface Scan {
  listeners: Listening[];
  /** The agent's own comes first. */
  networks: readonly [Network, ...Network[]];
  /** Whether there were more than `MAX_LISTENERS`. */
  truncated: boolean;
  ownPid?: number;
  table: ProcessTable;
  inspector: Inspector;
}

const within = (port: number, [first, last]: PortRange): boolean => port >= first && port <= last;

/** Lists the node's listeners and their processes. It only reads `/proc`, and contacts nothing. */
export class Scanner {
  readonly #table: ProcessTable;
  readonly #networks: Networks;
  readonly #driverFile: RegExp;
  #known = new Map<string, Listening>();

  constructor(root: string, vendors: readonly VendorTraits[]) {
    this.#driverFile = driverFilePattern(vendors);
    this.#table = new ProcessTable(root);
    this.#networks = new Networks(this.#table);
  }

  /** With `ports`, all other listeners are left out. */
  async scan(ports?: readonly number[]): Promise<Scan> {
    const table = this.#table;
    const timeSlice = new TimeSlice();
    await table.refresh(timeSlice);
    // A socket of ours that has closed must not be judged from an old table, as one whose owner cannot be seen.
    for (const { owner, network } of this.#known.values()) {
      if (network.own && owner && !this.#isCurrent(owner)) this.#networks.forget(network);
    }
    const networks = await this.#networks.read(timeSlice);
    const ephemeral = parseEphemeral(readSmallFile(`${table.root}/sys/net/ipv4/ip_local_port_range`));

    const known = new Map<string, Listening>();
    let truncated = false;
    for (const network of networks) {
      for (const socket of network.sockets) {
        if (ports && !ports.includes(socket.port)) continue;
        truncated ||= known.size === MAX_LISTENERS;
        if (truncated) break;
        const key = `${socket.inode} ${socket.address} ${socket.port}`;
        const before = this.#known.get(key);
        // Each namespace has its own range, and only ours can be read.
        const isEphemeral = within(socket.port, ephemeral) || (!network.own && within(socket.port, DEFAULT_EPHEMERAL));
        const isCurrent = !before?.owner || this.#isCurrent(before.owner);
        if (!isCurrent) this.#networks.forget(network);
        // The table may be from an earlier pass, and list a socket that has closed.
        if (!isCurrent && !network.own) continue;
        const learned = isCurrent ? before : undefined;
        known.set(key, { ...socket, key, searched: 0, ...learned, network, isEphemeral });
        if (timeSlice.due()) await timeSlice.rest();
      }
    }

    const listeners = [...known.values()];
    const inspector = new Inspector(table, timeSlice, this.#driverFile);
    const ownerless = listeners.filter(({ owner }) => !owner);
    // A process that was open to us and did not hold a socket will not come to hold it.
    await this.#findOwners(
      ownerless.filter(({ searched }) => searched > 0),
      inspector,
      timeSlice,
    );
    await this.#findOwners(
      ownerless.filter(({ searched }) => searched === 0),
      inspector,
      timeSlice,
    );
    this.#known = known;
    return {
      listeners,
      networks,
      truncated,
      ownPid: ownPid(table.root),
      table,
      inspector,
    };
  }

  #isCurrent({ holder, pid }: Owner): boolean {
    return holder ? stillHolds(holder) : this.#table.get(pid) !== undefined;
  }

  async #findOwners(listeners: readonly Listening[], inspector: Inspector, timeSlice: TimeSlice): Promise<void> {
    if (listeners.length === 0) return;
    const table = this.#table;
    const searched = Math.min(...listeners.map((one) => one.searched));
    const near = new Set([...new Set(listeners.map(({ network }) => network))].flatMap(({ pids }) => pids));
    const servers = new Set([...this.#known.values()].map(({ owner }) => owner?.pid));
    // A new socket mostly belongs to a process in its namespace that is new, or that listens already.
    const likelihood = ({ pid, since }: Process): number =>
      (near.has(pid) ? 2 : 0) + (since === table.pass || servers.has(pid) ? 1 : 0);
    const tiers: Process[][] = [[], [], [], []];
    for (const process of table.all()) if (process.since > searched) tiers[likelihood(process)]?.push(process);
    const candidates = tiers.flat().reverse();
    const holders = await findHolders(
      table.root,
      candidates,
      listeners.map(({ inode }) => inode),
      timeSlice,
    );

    for (const listener of listeners) {
      const { inode, port, network, isEphemeral } = listener;
      const holder = holders.get(inode);
      if (holder) Object.assign(listener, { owner: await inspector.ownerOf(holder, port), isReserved: undefined });
      else if (listener.searched === 0 && (!isEphemeral || (network.container && isConventional(port)))) {
        // Any process may have drawn an ephemeral port, whatever a command line says of it.
        listener.owner = await inspector.presumedOwnerOf(network.pids, port);
      }
      listener.searched = table.pass;
      if (timeSlice.due()) await timeSlice.rest();
    }
  }
}
