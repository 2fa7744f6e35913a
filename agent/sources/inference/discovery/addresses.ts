import { BlockList } from "node:net";
import { readText } from "../../../access/procfs/files.ts";
import { addressOf, addressOfWords, isLoopback } from "./sockets.ts";

const LOCAL_IPV4 = /\|-- (\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})\n(?: +\/.*\n){0,8}? +\/32 host LOCAL/g;
const GLOBAL_IPV6 = /^([0-9a-f]{32}) \w+ \w+ 00 /gm;
const IPV4_ON_LINK = /^\S+\t([0-9A-F]{8})\t0{8}(?:\t\S+){4}\t([0-9A-F]{8})/gm;
const IPV6_ON_LINK = /^([0-9a-f]{32}) ([0-7][0-9a-f]|80) \w{32} \w\w 0{32} /gm;

/** A namespace's own addresses, IPv4 first, from the texts of `net/fib_trie` and `net/if_inet6`. */
export function parseAddresses(trie: string, interfaces: string): string[] {
  const ipv4 = Array.from(trie.matchAll(LOCAL_IPV4), (match) => match.slice(1).join("."));
  const ipv6 = Array.from(interfaces.matchAll(GLOBAL_IPV6), ([, hex = ""]) => addressOf(hex));
  return [...new Set([...ipv4, ...ipv6])].filter((address) => !isLoopback(address));
}

export async function readAddresses(folder: string): Promise<string[]> {
  return parseAddresses((await readText(`${folder}/fib_trie`)) ?? "", (await readText(`${folder}/if_inet6`)) ?? "");
}

/** Tells whether an address is reached without a gateway, from the texts of `net/route` and `net/ipv6_route`. */
export function parseLinks(ipv4Routes: string, ipv6Routes: string): (address: string) => boolean {
  const subnets = new BlockList();
  for (const [, destination = "", mask = ""] of ipv4Routes.matchAll(IPV4_ON_LINK)) {
    const length = Number.parseInt(mask, 16).toString(2).replaceAll("0", "").length;
    if (length > 0) subnets.addSubnet(addressOfWords(destination), length, "ipv4");
  }
  for (const [, destination = "", length = ""] of ipv6Routes.matchAll(IPV6_ON_LINK)) {
    const address = addressOf(destination);
    if (length !== "00" && address.includes(":")) subnets.addSubnet(address, Number.parseInt(length, 16), "ipv6");
  }
  return (address) => subnets.check(address, address.includes(":") ? "ipv6" : "ipv4");
}

export async function readLinks(folder: string): Promise<(address: string) => boolean> {
  return parseLinks((await readText(`${folder}/route`)) ?? "", (await readText(`${folder}/ipv6_route`)) ?? "");
}
