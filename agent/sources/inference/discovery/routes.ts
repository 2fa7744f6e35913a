import type { Reach } from "../../../model/endpoint.ts";
import type { Pod } from "../../../model/pod.ts";
import { readLinks } from "./addresses.ts";
import type { Network } from "./networks.ts";
import type { Listening, Scan } from "./scanner.ts";
import { isLoopback, socketAt } from "./sockets.ts";

const MAX_HOSTS = 4;

/** How the agent gets to a listener. */
export interface Route {
  /** To be tried in order: `/proc` does not say whether a socket on `::` takes IPv4. */
  hosts: [string, ...string[]];
  reach: Reach;
}

/** Finds addresses that lead to a listener and to nothing else, on this node or off it. */
export class Router {
  readonly #scan: Scan;
  readonly #namespacesWith = new Map<string, number>();
  readonly #links = new Map<Network, (address: string) => boolean>();

  constructor(scan: Scan) {
    this.#scan = scan;
    for (const address of scan.networks.flatMap(({ addresses }) => addresses)) {
      this.#namespacesWith.set(address, (this.#namespacesWith.get(address) ?? 0) + 1);
    }
  }

  /** The route, or why there is none. */
  async routeTo(listener: Listening, pod: Pod | undefined): Promise<Route | string> {
    const { address, port, network } = listener;
    const isWildcard = address === "0.0.0.0" || address === "::";
    const leadsHere = (host: string): boolean => socketAt(network.sockets, host, port)?.address === address;

    if (network.own) {
      const [first, ...rest] = (isWildcard ? ["127.0.0.1", "::1"] : [address]).filter(leadsHere);
      if (first === undefined) return "another socket takes the connections to its port";
      const reach = isWildcard ? "any-ipv4" : isLoopback(first) ? "node" : "network";
      return { hosts: [first, ...rest], reach };
    }

    if (isLoopback(address)) return "it listens only on the loopback of another network namespace";
    const ofPod = pod?.addresses ?? [];
    const candidates = (isWildcard ? [...new Set([...ofPod, ...network.addresses])] : [address]).filter(leadsHere);
    const hosts: string[] = [];
    for (const host of candidates) {
      if (hosts.length < MAX_HOSTS && (await this.#isOfThisNode(host, listener, ofPod))) hosts.push(host);
    }
    const [first, ...rest] = hosts;
    if (first === undefined) return "no address of its network namespace is reached from the agent's";
    return { hosts: [first, ...rest], reach: ofPod.length > 0 || network.container?.podUid ? "network" : "node" };
  }

  /** A namespace can give itself any address, and a connection to that could leave the node. */
  async #isOfThisNode(host: string, { network }: Listening, ofPod: readonly string[]): Promise<boolean> {
    const [own] = this.#scan.networks;
    if (own.addresses.includes(host)) return false;
    if (ofPod.includes(host)) return true;
    if (this.#namespacesWith.get(host) !== 1) return false;
    if (ofPod.length === 0 && network.container?.podUid && host === network.addresses[0]) return true;
    // Of the host's addresses, those without a subnet are service addresses, which a proxy sends elsewhere.
    const isHost = network.pids[0] === 1 && !network.container;
    return (await this.#isOnLink(host, own)) || (isHost && this.#isOnLink(host, network));
  }

  async #isOnLink(address: string, network: Network): Promise<boolean> {
    const isOnLink = this.#links.get(network) ?? (await readLinks(network.folder));
    this.#links.set(network, isOnLink);
    return isOnLink(address);
  }
}
