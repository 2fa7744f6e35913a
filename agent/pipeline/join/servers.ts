import type { Device } from "../../model/device.ts";
import type { Endpoint, EndpointSample } from "../../model/endpoint.ts";
import { type EngineReading, type Role, type RoleSign, surest } from "../../model/engine.ts";
import type { ProcessIdentity } from "../../model/process.ts";
import type { Engine } from "../../model/workload.ts";
import type { Directory } from "./naming.ts";

/** One process's engines, on however many ports. */
export interface Server {
  process?: ProcessIdentity;
  namespace?: string;
  pod?: string;
  rows: { endpoint: Endpoint; reading: EngineReading }[];
  /** Whether it computes, as opposed to managing another engine's cache. */
  computes: boolean;
  devices: Set<string>;
  /** The `Workload.id` of its first worker. */
  workload?: string;
}

const CACHE_MANAGERS = new Set(["kvbm", "lmcache"]);
// These hold sockets on behalf of others, and everything descends from them.
const NO_ENGINE = /^(?:systemd|init|sshd.*)$/;

export const computes = (reading: EngineReading): boolean => !CACHE_MANAGERS.has(reading.engine);

/** An engine does both stages unless something suggests that they are split. A cache manager is a KV connector. */
export function roleOf(reading: EngineReading, { rows }: Server, ofPod: RoleSign | undefined): Role | undefined {
  // Counters that are kept for all ranks together lack the label that gives the role.
  const own = rows.find((row) => row.reading === reading)?.endpoint;
  // The ports of one proxy can lead to different engines, whose roles say nothing of each other.
  const related = own?.indirect ? rows.filter(({ endpoint }) => endpoint === own) : rows;
  const others = related.map((row) => row.reading.role ?? (computes(row.reading) ? undefined : "unclear"));
  const sign = surest(reading.role, ofPod, ...others) ?? "both";
  return sign === "unclear" ? undefined : sign;
}

/** The endpoint, with the pod of its process where its source knew none. */
export function withPod(endpoint: Endpoint, { identities, pods }: Directory): Endpoint {
  const process = endpoint.pid === undefined || endpoint.pod ? undefined : identities.get(endpoint.pid);
  const pod = process && pods.of(process);
  return pod ? { ...endpoint, namespace: pod.namespace, pod: pod.name } : endpoint;
}

export function serversOf(samples: readonly EndpointSample[], directory: Directory): Server[] {
  const servers = new Map<number | string, Server>();
  for (const { endpoint, engines } of samples) {
    if (!endpoint.up || engines.length === 0) continue;
    const listener = endpoint.pid === undefined ? undefined : directory.identities.get(endpoint.pid);
    const process = listener && !NO_ENGINE.test(listener.name) ? listener : undefined;
    const { namespace, pod } = endpoint;
    const key = process?.pid ?? endpoint.endpoint;
    const server = servers.get(key) ?? { process, namespace, pod, rows: [], computes: false, devices: new Set() };
    servers.set(key, server);
    for (const reading of engines) server.rows.push({ endpoint, reading });
    server.computes ||= engines.some(computes);
  }
  return [...servers.values()];
}

function isProcessKnown({ process, rows }: Server): boolean {
  return process !== undefined && !rows.every(({ endpoint }) => endpoint.indirect);
}

/** The servers that are alone under their key. */
function soleBy<Key>(servers: readonly Server[], keyOf: (server: Server) => Key | undefined): Map<Key, Server> {
  const sole = new Map<Key, Server>();
  const shared: Key[] = [];
  for (const server of servers) {
    const key = server.computes ? keyOf(server) : undefined;
    if (key === undefined) continue;
    if (sole.has(key)) shared.push(key);
    sole.set(key, server);
  }
  for (const key of shared) sole.delete(key);
  return sole;
}

/** Fills in each server's devices, and returns by PID the one server that a process's use is counted for. */
export function tie(servers: readonly Server[], devices: readonly Device[], directory: Directory): Map<number, Server> {
  const owners = new Map<number, Server>();
  if (servers.length === 0) return owners;
  const listeners = new Map(servers.map((server) => [server.process?.pid, server]));
  const launchers = soleBy(servers, (server) => server.process?.launcher);

  const tieWorkers = (find: (worker: ProcessIdentity) => Server[]): void => {
    for (const { uuid, processes = [] } of devices) {
      for (const { pid, workload } of processes) {
        const worker = directory.identities.get(pid);
        for (const server of worker ? find(worker) : []) {
          server.devices.add(uuid);
          server.workload ??= workload;
          if (server.computes && !owners.has(pid)) owners.set(pid, server);
        }
      }
    }
  };

  tieWorkers((worker) => {
    const found: Server[] = [];
    for (const pid of [worker.pid, ...worker.ancestors]) {
      const server = listeners.get(pid);
      // A listener younger than the worker only has the PID of its ancestor.
      if (server?.process && server.process.startTime <= worker.startTime) found.push(server);
    }
    const launched = found.some((server) => server.computes)
      ? undefined
      : worker.ancestors.find((pid) => launchers.has(pid));
    const sibling = launched === undefined ? undefined : launchers.get(launched);
    return sibling ? [...found, sibling] : found;
  });

  // Workers that a daemon such as Ray's has started share only the pod's container with their engine.
  const byContainer = soleBy(servers, ({ process }) => process?.podUid && process.containerId);
  for (const [id, server] of byContainer) if (server.devices.size > 0) byContainer.delete(id);
  if (byContainer.size > 0) {
    tieWorkers(({ containerId = "" }) => {
      const server = byContainer.get(containerId);
      return server ? [server] : [];
    });
  }

  // An engine whose own process is not known is taken to run on what its pod uses, if it is that pod's only one.
  const byPod = soleBy(servers, ({ namespace, pod }) => pod && `${namespace}/${pod}`);
  for (const [key, server] of byPod) {
    if (server.devices.size > 0 || isProcessKnown(server)) byPod.delete(key);
  }
  if (byPod.size === 0) return owners;
  tieWorkers((worker) => {
    const pod = directory.pods.of(worker);
    const server = pod && byPod.get(`${pod.namespace}/${pod.name}`);
    return server ? [server] : [];
  });
  for (const { namespace, pod, uuid } of directory.allocations) byPod.get(`${namespace}/${pod}`)?.devices.add(uuid);
  return owners;
}

/** Why a server for which `tie` found no device may have some all the same. */
export function devicesUnseenOf(
  server: Server,
  devices: readonly Device[],
  directory: Directory,
): Engine["devicesUnseen"] {
  if (server.devices.size > 0) return undefined;
  if (!isProcessKnown(server)) return "engine-process";
  const isOpaque = ({ processes }: Device): boolean =>
    processes === undefined || processes.some(({ pid }) => !directory.identities.has(pid));
  return devices.some(isOpaque) ? "device-processes" : undefined;
}
