import { homedir, hostname, userInfo } from "node:os";
import { nodeName } from "../../../agent/access/host-name.ts";
import { programOf } from "../../../agent/access/tools/processes.ts";
import { textOf } from "../../../common/json-values.ts";
import { MASKED_HOST } from "./format.ts";
import { PUBLIC_WORDS } from "./vendor-masking.ts";

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const WORD = /\w(?:[\w.-]*\w)?/g;
const PLACES = /(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.]*\w)|\/home\/[^\s/]+/g;
const GENERIC_NAMES = new Set(["root", "host", "user"]);
/** A shorter serial number would also match readings. */
const SHORTEST_DISTINCT = 6;
const LARGEST_PID = 2 ** 22;

/** As the name of a host or a user, such a word identifies nobody, and it also occurs in readings, as `gpu0` does. */
function isCommon(name: string): boolean {
  const stem = name.toLowerCase().replace(/\d{1,2}$/, "");
  return name.length <= 2 || GENERIC_NAMES.has(stem) || PUBLIC_WORDS.has(stem);
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user need not have a name.
    return "";
  }
}

function numbered(aliases: Map<string, string>, key: string, spell: (number: number) => string): string {
  const alias = aliases.get(key) ?? spell(aliases.size + 1);
  aliases.set(key, alias);
  return alias;
}

/** Gives each identifier one stand-in. They are numbered in order of appearance, so nothing leads back. */
export class Aliases {
  readonly #uuids = new Map<string, string>();
  readonly #serials = new Map<string, string>();
  readonly #pids = new Map<string, string>();
  readonly #programs = new Map<string, string>();
  readonly #names = new Map<string, string>();
  readonly #node = nodeName();

  constructor() {
    const hosts = [this.#node, hostname()].flatMap((name) => [name, name.split(".", 1)[0] ?? ""]);
    const users = [userName(), process.env.USER, process.env.SUDO_USER, homedir().split("/").at(-1)];
    for (const user of users) if (user && !isCommon(user)) this.#names.set(user.toLowerCase(), "user");
    for (const host of hosts) if (!isCommon(host)) this.#names.set(host.toLowerCase(), MASKED_HOST);
  }

  /** A UUID, a serial number, or what stands in for a UUID that a device lacks. */
  identifier(value: string): string {
    if (textOf(value) === undefined || value.startsWith("unidentified-")) return value;
    if (value.search(UUID) >= 0) return value.replace(UUID, (uuid) => this.#uuid(uuid));
    const slot = value.startsWith(`${this.#node}-`) && value.slice(this.#node.length);
    if (slot && /^-(?:[\da-f]+:[\da-f:.]+|[a-z]+\d+)$/i.test(slot)) return MASKED_HOST + slot;
    return numbered(this.#serials, value.trim(), (number) => `SERIAL${String(number).padStart(4, "0")}`);
  }

  /** What cannot be a PID stays as it is, so that a replay refuses it too. */
  pid(value: number): number {
    if (value < 1 || value > LARGEST_PID) return value;
    return Number(numbered(this.#pids, String(value), (number) => String(1000 + number)));
  }

  /** A process's name or command line. Nothing is left of the arguments. */
  command(value: string): string {
    if (textOf(value) === undefined) return value;
    const program = programOf(value);
    if (program === undefined) return "<masked>";
    return (
      numbered(this.#programs, program, (number) => `program${number}`) + (/\S\s+\S/.test(value) ? " <masked>" : "")
    );
  }

  /** Any other value, in which an identifier may occur. */
  text(value: string): string {
    return this.#words(value, () => undefined);
  }

  /** A message, which may also name a process, an address or a home folder. */
  message(value: string): string {
    const placeless = value.replace(PLACES, (place) => (place.startsWith("/") ? "/home/user" : "192.0.2.1"));
    return this.#words(placeless, (word) => this.#pids.get(word) ?? this.#programs.get(word));
  }

  #uuid(uuid: string): string {
    const spell = (number: number): string => `00000000-0000-4000-8000-${String(number).padStart(12, "0")}`;
    return numbered(this.#uuids, uuid.toLowerCase(), spell);
  }

  #words(value: string, other: (word: string) => string | undefined): string {
    const known = (word: string): string | undefined =>
      this.#names.get(word.toLowerCase()) ?? (word.length >= SHORTEST_DISTINCT ? this.#serials.get(word) : undefined);
    return value
      .replace(UUID, (uuid) => this.#uuid(uuid))
      .replace(WORD, (word) => known(word) ?? other(word) ?? this.#within(word, known));
  }

  /** `node7` in `node7.log`, and in `node7-npu0`. */
  #within(word: string, known: (word: string) => string | undefined): string {
    const parts = word.replace(/[^.]+/g, (part) => known(part) ?? part);
    return parts.replace(/[^._-]+/g, (part) => known(part) ?? part);
  }
}
