// Discovery on a made-up /proc. Only `surveyed` runs here, which contacts nothing.

import { noFacts } from "../../agent/model/source.ts";
import { Discovery } from "../../agent/sources/inference/discovery/source.ts";
import { VENDORS } from "../../agent/vendors/index.ts";
import { type FixtureProcess, procTree } from "./proc-tree.ts";

const HEADER = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n";
export const AGENT_PID = 9;

/** As a little-endian kernel prints an IPv4 address, or an IPv6 one that is given in full or as `::` or `::1`. */
export function words(address: string) {
  const full = { "::": "0".repeat(32), "::1": `${"0".repeat(31)}1` }[address] ?? address.replaceAll(":", "");
  const bytes = address.includes(":") ? Buffer.from(full, "hex") : Buffer.from(address.split(".").map(Number));
  return bytes.swap32().toString("hex").toUpperCase();
}

export function socketRow(address: string, port: number, inode: number, state = "0A") {
  const local = `${words(address)}:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const remote = `${"0".repeat(address.includes(":") ? 32 : 8)}:0000`;
  return `   0: ${local} ${remote} ${state} 00000000:00000000 00:00000000 00000000     0        0 ${inode} 1 0000000000000000 100 0 0 10 0\n`;
}

export interface NodeProcess extends FixtureProcess {
  /** A port on every IPv4 address, `ADDRESS:PORT`, or `ADDRESS:PORT#INODE` for a socket that others share. */
  listens?: (number | string)[];
  /** The address of its network namespace, when that is not the agent's. */
  network?: string;
  /** It holds its sockets out of sight. */
  hidden?: boolean;
}

/** A node whose agent is on a bridge, 172.17.0.0/16. */
export function aNode(processes: Record<number, NodeProcess> = {}) {
  const tree = procTree();
  const running = new Map<number, { network: string; rows: string[] }>();
  let lastInode = 1000;

  const publish = (network: string) => {
    const rows = [...new Set([...running.values()].flatMap((one) => (one.network === network ? one.rows : [])))];
    const [address] = network.split(" ");
    const table = (ipv6: boolean) => HEADER + rows.filter((row) => /: \w{32}:/.test(row) === ipv6).join("");
    tree.write(`networks/${network}/tcp`, table(false));
    tree.write(`networks/${network}/tcp6`, table(true));
    tree.write(
      `networks/${network}/fib_trie`,
      `Main:\n     |-- 127.0.0.1\n        /32 host LOCAL\n     |-- ${address}\n        /32 host LOCAL\n`,
    );
    tree.write(
      `networks/${network}/route`,
      `Iface\n${[
        `eth0\t00000000\t${words("192.0.2.1")}\t0003\t0\t0\t0\t00000000\t0\t0\t0`,
        `docker0\t${words("172.17.0.0")}\t00000000\t0001\t0\t0\t0\t${words("255.255.0.0")}\t0\t0\t0`,
      ].join("\n")}\n`,
    );
  };

  const add = (pid: number, { listens = [], network = "172.17.0.1", hidden, ...process }: NodeProcess = {}) => {
    const links: Record<string, string> = {
      net: `../networks/${network}`,
      "ns/net": `net:[${network}]`,
      "fd/0": "/dev/null",
    };
    const rows = listens.map((listen, index) => {
      const [, address = "0.0.0.0", port, inode = ++lastInode] = /^(?:(.*):)?(\d+)(?:#(\d+))?$/.exec(`${listen}`)!;
      if (!hidden) links[`fd/${index + 3}`] = `socket:[${inode}]`;
      return socketRow(address, Number(port), Number(inode));
    });
    const name = process.name ?? process.argv?.[0].split("/").at(-1)?.slice(0, 15);
    tree.add(pid, { ...process, name, files: { maps: "", ...process.files }, links: { ...links, ...process.links } });
    running.set(pid, { network, rows });
    if (rows.length > 0 || running.size === 1 || network !== "172.17.0.1") publish(network);
  };

  const remove = (pid: number) => {
    const { network } = running.get(pid)!;
    running.delete(pid);
    tree.remove(pid);
    publish(network);
  };

  add(1, { name: "systemd", parent: 0 });
  add(AGENT_PID, { argv: ["node"] });
  tree.link("self", String(AGENT_PID));
  for (const [pid, process] of Object.entries(processes)) add(Number(pid), process);
  return { ...tree, add, remove };
}

/** The verdicts of repeated passes over one node. */
export function surveyor(root: string, { all = false, ports = [] as number[] } = {}) {
  const discovery = new Discovery(root, { all, ports }, VENDORS);
  return async (facts = {}) => {
    const result = await discovery.sample({ ...noFacts(), ...facts });
    const { entries } = discovery.survey;
    const targets = entries.filter(({ contact, route }) => contact && route);
    return {
      result,
      entries,
      /** What would be contacted. */
      targets: targets
        .map(({ listener, route, contact }) => `${route!.hosts[0]}:${listener.port}${contact!.path}`)
        .sort(),
      ports: targets.map(({ listener }) => listener.port).sort((a, b) => a - b),
      on: (port: number) => entries.find(({ listener }) => listener.port === port)!,
    };
  };
}

export function surveyed(processes: Record<number, NodeProcess>, { facts = {}, ...policy }: any = {}) {
  return surveyor(aNode(processes).root, policy)(facts);
}
