import { endianness } from "node:os";
import { readSmallFile, readText } from "../../../access/procfs/files.ts";

/** A listening TCP socket. */
export interface Socket {
  /** `0.0.0.0` and `::` stand for every address. */
  address: string;
  port: number;
  inode: number;
}

const LISTENING = /^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) \S+ 0A(?: +\S+){5} +(\d{1,15})(?= |$)/gim;
const CONNECTED = /^ *\d+: \S+ \S+ 0[1-9B] /m;

/** One spelling for each address, with an IPv4-mapped one as IPv4. Anything else, such as a name, stays as it is. */
export function normalAddress(address: string): string {
  const url = `http://[${address}]`;
  if (!address.includes(":") || !URL.canParse(url)) return address;
  const short = new URL(url).hostname.slice(1, -1);
  const [, high, low = ""] = /^::ffff:(\w+):(\w+)$/.exec(short) ?? [];
  return high ? Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join(".") : short;
}

/** From hex digits in network order. */
export function addressOf(hex: string): string {
  return hex.length === 8 ? Buffer.from(hex, "hex").join(".") : normalAddress(hex.replace(/.{4}(?!$)/g, "$&:"));
}

/** From hex digits of 32-bit words in this machine's order, as the socket and IPv4 route tables print them. */
export function addressOfWords(hex: string): string {
  const bytes = Buffer.from(hex, "hex");
  return addressOf((endianness() === "LE" ? bytes.swap32() : bytes).toString("hex"));
}

export function isLoopback(address: string): boolean {
  return address === "::1" || /^127\.\d+\.\d+\.\d+$/.test(address);
}

export function hostPort(address: string, port: number): string {
  return address.includes(":") ? `[${address}]:${port}` : `${address}:${port}`;
}

/** The listeners in the text of `net/tcp` or `net/tcp6`. */
export function parseSockets(table: string): Socket[] {
  return Array.from(table.matchAll(LISTENING), ([, address = "", port = "", inode]) => ({
    address: addressOfWords(address),
    port: Number.parseInt(port, 16),
    inode: Number(inode),
  }));
}

/** How many IPv4 and IPv6 sockets listen or are connected. This is a hundredth of the cost of their tables. */
export function countSockets(folder: string): (number | undefined)[] {
  return ["sockstat", "sockstat6"].map((file) => {
    const [, count] = /^TCP6?: inuse (\d{1,15})/m.exec(readSmallFile(`${folder}/${file}`) ?? "") ?? [];
    return count === undefined ? undefined : Number(count);
  });
}

/** The listeners of the namespace whose `net` folder this is, or `undefined` when its process is gone. */
export async function readSockets(folder: string): Promise<Socket[] | undefined> {
  const counts = countSockets(folder);
  // The kernel lists listeners first, and a busy node has many thousands of connections after them.
  const read = async (file: string, count?: number): Promise<string | undefined> =>
    count === 0 ? "" : readText(`${folder}/${file}`, (piece) => CONNECTED.test(piece));
  const ipv4 = await read("tcp", counts[0]);
  const ipv6 = await read("tcp6", counts[1]);
  return ipv4 === undefined && ipv6 === undefined ? undefined : parseSockets(`${ipv4}\n${ipv6}`);
}

/** The socket that the kernel gives a connection to this address and port. `::` takes IPv4 too, unless it opted out. */
export function socketAt<T extends Socket>(sockets: readonly T[], address: string, port: number): T | undefined {
  const boundTo = (bound: string): T | undefined => sockets.find((one) => one.port === port && one.address === bound);
  return boundTo(address) ?? (address.includes(":") ? undefined : boundTo("0.0.0.0")) ?? boundTo("::");
}
