// The only place that sees command lines and environments. They can hold secrets, so only numbers and our own
// constants leave it.

import { readText } from "../../../access/procfs/files.ts";
import type { RoleSign } from "../../../model/engine.ts";
import { ENGINE_TABLES } from "../engines/tables/index.ts";
import type { EngineTable, PortRule } from "../engines/tables/table.ts";
import { SIDE_CHANNEL_FLAGS, SIDE_CHANNEL_VARIABLES } from "./ports.ts";
import { normalAddress } from "./sockets.ts";

/** Wrappers and interpreter options come before the program, and its own arguments after it. */
const PROGRAM_WORDS = 16;
const AGENT = /^(?:accelens|agent|dist\.cli\.main) serve$/;
const LAUNCHER = /^(?:torchrun|torch\.distributed\.\w+|deepspeed|accelerate|mpirun|mpiexec|orted|prted|srun|raylet) /;
const RANK_VARIABLES = ["WORLD_SIZE", "LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK"];
const UNDIVIDED_MODES = ["null", "agg", "prefill_and_decode"];
const CONNECTOR_FLAGS = ["--kv-transfer-config", "--connector", "--server-role"];
const TLS_FLAGS = ["--ssl-certfile", "--ssl-cert-file"];

export interface EnginePort {
  port: number;
  table: EngineTable;
  rule: PortRule;
  tls: boolean;
  /** The engine needs this port to run. A default is no more than a guess where only a variable opens the port. */
  isCertain: boolean;
}

/** What the way a process was started says about its ports. */
export interface Launch {
  engine?: EngineTable;
  enginePorts: EnginePort[];
  sideChannels: number[];
  role?: RoleSign;
  isAgent: boolean;
  /** It launches, or is a rank of, a distributed job. */
  isDistributed: boolean;
  /** Where Docker's proxy sends the connections to a published port. */
  forwardsTo?: { address: string; port: number };
}

/** Each word that can be a program, under each name it may go by, followed by a space and the next word. */
function programsOf(words: readonly string[]): string[] {
  return words.slice(0, PROGRAM_WORDS).flatMap((word, index) => {
    const next = words[index + 1] ?? "";
    const isFlagValue = /^--[^=]+$/.test(words[index - 1] ?? "") && next !== "serve";
    if (isFlagValue || word.startsWith("-") || word.length > 1024) return [];
    // A script inside a package is also that package's module.
    const parts = word.replace(/\.(?:py|[cm]?[jt]s|sh|bin)$/, "").split("/");
    return parts.slice(-4).map((_part, from, tail) => `${tail.slice(from).join(".")} ${next}`);
  });
}

/** Every value of each flag, from `--flag value` and `--flag=value`. Python takes `_` for `-`. */
function flagsOf(words: readonly string[]): Map<string, string[]> {
  const flags = new Map<string, string[]>();
  for (const [index, word] of words.entries()) {
    const [, written, value = words[index + 1] ?? ""] = /^(-[\w.-]+)(?:=(.*))?$/s.exec(word) ?? [];
    // vLLM also takes a JSON flag's fields one by one, as in `--kv-events-config.endpoint`.
    const name = written?.replaceAll("_", "-").split(".", 1)[0];
    if (name && !flags.get(name)?.push(value)) flags.set(name, [value]);
  }
  return flags;
}

/** The ports in `29500`, `host:29500`, `tcp://*:5557` or `{"kv_port": 14579}`. */
function portsIn(value: string): number[] {
  return Array.from(value.matchAll(/(?:^|[^"\s]:|port"\s?:\s?"?)\s?(\d{1,5})(?![\d.])/g), ([, port]) => Number(port));
}

function roleOf(flags: Map<string, string[]>): RoleSign | undefined {
  const mode = flags.get("--disaggregation-mode")?.at(-1);
  const transfer = flags.get("--kv-transfer-config")?.join() ?? "";
  if (mode === "prefill" || flags.has("--is-prefill-worker") || transfer.includes("kv_producer")) return "prefill";
  if (mode === "decode" || flags.has("--is-decode-worker") || transfer.includes("kv_consumer")) return "decode";
  if (mode !== undefined) return UNDIVIDED_MODES.includes(mode) ? "both" : "unclear";
  return CONNECTOR_FLAGS.some((flag) => flags.has(flag)) ? "unclear" : undefined;
}

/** From the texts of `cmdline` and `environ`. */
export function parseLaunch(commandLine: string, environment: string): Launch {
  const [title = "", ...rest] = commandLine.split("\0");
  // A process that sets its title makes one word of it.
  const words = [...title.split(" "), ...rest].filter((word) => word !== "");
  const [programs, flags] = [programsOf(words), flagsOf(words)];
  const variables = environment.split("\0");
  const variable = (name?: string): string | undefined =>
    name && variables.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
  const runs = (pattern: RegExp): boolean => programs.some((program) => pattern.test(program));

  const portsOf = (table: EngineTable, rule: PortRule | undefined, tls = false): EnginePort[] => {
    if (!rule) return [];
    const named = rule.flags?.flatMap((flag) => flags.get(flag) ?? []).at(-1) ?? variable(rule.variable);
    return (named ? portsIn(named) : rule.defaults).map((port) => ({
      port,
      table,
      rule,
      tls,
      isCertain: Boolean(named || rule.flags),
    }));
  };
  const engine = ENGINE_TABLES.find((table) => table.programs.some(({ pattern }) => runs(pattern)));
  // A headless vLLM is a worker, whatever its flags say.
  const served = flags.has("--headless") ? undefined : engine?.programs.find(({ pattern }) => runs(pattern))?.port;
  const tls = TLS_FLAGS.some((flag) => flags.has(flag));
  const [address, [port] = []] = [flags.get("-container-ip")?.[0], flags.get("-container-port")?.flatMap(portsIn)];

  return {
    engine,
    enginePorts: engine
      ? [...portsOf(engine, served, tls), ...ENGINE_TABLES.flatMap((guest) => portsOf(guest, guest.guestPort))]
      : [],
    sideChannels: [
      ...SIDE_CHANNEL_FLAGS.flatMap((flag) => flags.get(flag) ?? []),
      ...SIDE_CHANNEL_VARIABLES.flatMap((name) => variable(name) ?? []),
    ].flatMap(portsIn),
    role: engine && roleOf(flags),
    isAgent: runs(AGENT),
    isDistributed: runs(LAUNCHER) || RANK_VARIABLES.some((name) => variable(name) !== undefined),
    forwardsTo:
      runs(/^docker-proxy /) && address && /^[\da-f.:]{2,45}$/.test(address) && port
        ? { address: normalAddress(Buffer.from(address).toString()), port }
        : undefined,
  };
}

export async function readLaunch(root: string, pid: number): Promise<Launch> {
  const read = async (file: string): Promise<string> =>
    (await readText(`${root}/${pid}/${file}`, (piece) => piece.length > 60_000 && file === "cmdline")) ?? "";
  return parseLaunch(await read("cmdline"), await read("environ"));
}
