import { readText } from "../../../access/procfs/files.ts";
import { ENGINE_TABLES } from "../engines/tables/index.ts";
import type { EngineTable, PortRule } from "../engines/tables/table.ts";
import { CommandLine, portsIn } from "./command-line.ts";
import { type EngineOptions, engineOptionsOf, sleepSecondsOf } from "./engine-options.ts";
import { SIDE_CHANNEL_FLAGS, SIDE_CHANNEL_VARIABLES } from "./ports.ts";
import { normalAddress } from "./sockets.ts";

const AGENT = /^(?:accelens|agent|dist\.cli\.main) serve$/;
const LAUNCHER = /^(?:torchrun|torch\.distributed\.\w+|deepspeed|accelerate|mpirun|mpiexec|orted|prted|srun|raylet) /;
const RANK_VARIABLES = ["WORLD_SIZE", "LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK"];
const NIM_VARIABLES = ["NIM_CACHE_PATH", "NIM_MODEL_NAME", "NIM_SERVER_PORT"];
const TLS_FLAGS = ["--ssl-certfile", "--ssl-cert-file"];
const SIDECAR = /^(?:pd-sidecar|llm-d-routing-sidecar) /;
const SIDECAR_TARGET_FLAGS = ["--vllm-port", "--model-server-port"];
const MAX_SIDECAR_RANKS = 64;

export interface EnginePort {
  port: number;
  table: EngineTable;
  rule: PortRule;
  tls: boolean;
  /** The engine needs this port to run. A default is no more than a guess where only a variable opens the port. */
  isCertain: boolean;
}

/** A port of llm-d's sidecar, which passes every request on to an engine's port in the same network namespace. */
export interface SidecarPort {
  port: number;
  enginePort: number;
  tls: boolean;
}

/** What the way a process was started says about it. It holds nothing of a command line but numbers. */
export interface Launch {
  engine?: EngineTable;
  options?: EngineOptions;
  /** It sleeps after this many idle seconds. */
  sleepSeconds?: number;
  enginePorts: EnginePort[];
  sidecarPorts: SidecarPort[];
  sideChannels: number[];
  isAgent: boolean;
  isInNim: boolean;
  /** It launches, or is a rank of, a distributed job. */
  isDistributed: boolean;
  /** Where Docker's proxy sends the connections to a published port. */
  forwardsTo?: { address: string; port: number };
}

function portsOf(command: CommandLine, table: EngineTable, rule: PortRule | undefined, tls: boolean): EnginePort[] {
  if (!rule) return [];
  const named = portsIn(command.setting(rule) ?? "");
  const isCertain = named.length > 0 || rule.flags !== undefined;
  return (named.length > 0 ? named : rule.defaults).map((port) => ({ port, table, rule, tls, isCertain }));
}

function enginePortsOf(command: CommandLine, engine: EngineTable): EnginePort[] {
  // A headless vLLM is a worker, whatever its flags say.
  const programs = command.has("--headless") ? [] : engine.programs.filter(({ pattern }) => command.runs(pattern));
  return [
    ...programs.flatMap(({ port }) => portsOf(command, engine, port, command.has(...TLS_FLAGS))),
    ...ENGINE_TABLES.flatMap((guest) => portsOf(command, guest, guest.guestPort, false)),
  ];
}

/** The sidecar has one port for each data-parallel rank, counting up from its first. */
function sidecarPortsOf(command: CommandLine): SidecarPort[] {
  const isSidecar = command.runs(SIDECAR) || command.has(...SIDECAR_TARGET_FLAGS);
  if (!isSidecar) return [];
  const port = command.number({ flags: ["--port"] }) ?? 8000;
  const enginePort = command.number({ flags: SIDECAR_TARGET_FLAGS }) ?? 8001;
  const tls = command.valuesOf("--secure-proxy").at(-1) !== "false";
  const ranks = Math.min(command.number({ flags: ["--data-parallel-size"] }) || 1, MAX_SIDECAR_RANKS);
  return Array.from({ length: ranks }, (_, rank) => ({ port: port + rank, enginePort: enginePort + rank, tls }));
}

function dockerTargetOf(command: CommandLine): Launch["forwardsTo"] {
  const [address = ""] = command.valuesOf("-container-ip");
  const [port] = command.valuesOf("-container-port").flatMap(portsIn);
  if (!command.runs(/^docker-proxy /) || !/^[\da-f.:]{2,45}$/.test(address) || !port) return undefined;
  // The copy keeps no part of the command line alive in memory.
  return { address: normalAddress(Buffer.from(address).toString()), port };
}

/** From the texts of `cmdline` and `environ`. */
export function parseLaunch(commandLine: string, environment: string): Launch {
  const command = new CommandLine(commandLine, environment);
  const hasVariable = (name: string): boolean => command.variable(name) !== undefined;
  const engine = ENGINE_TABLES.find((table) => table.programs.some(({ pattern }) => command.runs(pattern)));
  return {
    engine,
    options: engine && engineOptionsOf(command, engine),
    sleepSeconds: sleepSecondsOf(command),
    enginePorts: engine ? enginePortsOf(command, engine) : [],
    sidecarPorts: engine ? [] : sidecarPortsOf(command),
    sideChannels: [
      ...command.valuesOf(...SIDE_CHANNEL_FLAGS),
      ...SIDE_CHANNEL_VARIABLES.flatMap((name) => command.variable(name) ?? []),
    ].flatMap(portsIn),
    isAgent: command.runs(AGENT),
    isInNim: NIM_VARIABLES.some(hasVariable),
    isDistributed: command.runs(LAUNCHER) || RANK_VARIABLES.some(hasVariable),
    forwardsTo: dockerTargetOf(command),
  };
}

export async function readLaunch(root: string, pid: number): Promise<Launch> {
  const read = async (file: string): Promise<string> =>
    (await readText(`${root}/${pid}/${file}`, (piece) => piece.length > 60_000 && file === "cmdline")) ?? "";
  return parseLaunch(await read("cmdline"), await read("environ"));
}
