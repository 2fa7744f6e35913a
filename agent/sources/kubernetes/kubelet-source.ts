import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { maxAgeMs } from "../../../common/clock.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import type { Allocation } from "../../model/pod.ts";
import type { Facts, Source, SourceContext, SourceResult } from "../../model/source.ts";
import type { Attribution } from "./allocations.ts";
import { allocatableCounts, grantedDevices } from "./granted.ts";
import type { KubeletClient } from "./kubelet-client.ts";
import { podResourcesSocket } from "./settings.ts";

const INTERVAL_MS = 3000;
/** Plugins that hand out memory as one id per mebibyte make replies of megabytes, which we ask for less often. */
const MANY_IDS = 10_000;
const MANY_IDS_INTERVAL_MS = 10_000;
const TIMEOUT_MS = 8000;
/** The allocatable devices change seldom. They only add to the list of pods' devices, which must not wait long for them. */
const ALLOCATABLE = { intervalMs: 60_000, timeoutMs: 1000 };

/** Under the kubelet's folder: the standard one (also k3s), k0s's and MicroK8s's. */
const USUAL_SOCKETS = ["/var/lib/kubelet", "/var/lib/k0s/kubelet", "/var/snap/microk8s/common/var/lib/kubelet"].map(
  (root) => `${root}/pod-resources/kubelet.sock`,
);

const FIND_SOCKET = "name it with --pod-resources-socket; in the Helm chart, set kubeletRoot";
const FIXES: Record<string, string> = {
  EACCES: "run as root: the kubelet lets no other user into the socket's folder",
  ENOENT: `unless the kubelet is restarting, find its socket and ${FIND_SOCKET}`,
  ECONNREFUSED: "check that the kubelet is running",
};

/** A socket in a folder that we may not enter counts, so that connecting tells the user why it fails. */
function mayExist(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return codeOf(error) === "EACCES";
  }
}

/** Which container holds which device, from the kubelet's PodResources socket. */
export function kubeletSource({ setting, clock, vendors }: SourceContext, env: NodeJS.ProcessEnv): Source {
  const named = setting(podResourcesSocket);
  const candidates = named === undefined ? USUAL_SOCKETS : [named];
  // In a cluster a named socket has to be there. Elsewhere its absence is no fault until it has been seen.
  let socket = env.KUBERNETES_SERVICE_HOST ? named : undefined;
  let client: KubeletClient | undefined;
  let last: { allocations: Allocation[]; at: number } | undefined;
  let intervalMs = INTERVAL_MS;
  let closed = false;
  let granted: Facts["grantedDevices"] = [];
  let allocatable: { counts: Record<string, number>; at: number; devices: number } | undefined;

  /** A count that a change of the driver's list may have outdated is asked for again at once. */
  async function readAllocatable(
    kubelet: KubeletClient,
    path: string,
    devices: number,
  ): Promise<Record<string, number>> {
    const at = clock.now();
    if (allocatable?.devices === devices && at - allocatable.at < ALLOCATABLE.intervalMs) return allocatable.counts;
    // A kubelet before 1.23 refuses the call, and a busy one may, which leaves the last count in force.
    const offers = await kubelet.allocatable(path, ALLOCATABLE.timeoutMs).catch(() => undefined);
    allocatable = { counts: offers ? allocatableCounts(offers, vendors) : (allocatable?.counts ?? {}), at, devices };
    return allocatable.counts;
  }

  async function read(path: string, known: Facts): Promise<Attribution> {
    const [{ KubeletClient }, { attribute }] = await Promise.all([
      import("./kubelet-client.ts"),
      import("./allocations.ts"),
    ]);
    if (closed) throw new Error("stopped");
    client ??= new KubeletClient();
    const devices = known.devices.map((sample) => sample.device);
    const grants = await client.list(path, TIMEOUT_MS);
    intervalMs = grants.reduce((sum, { ids }) => sum + ids.length, 0) > MANY_IDS ? MANY_IDS_INTERVAL_MS : INTERVAL_MS;
    granted = grantedDevices(grants, known.pods, vendors, await readAllocatable(client, path, devices.length));
    return attribute(grants, devices, known.pods, vendors);
  }

  function failure(error: unknown): SourceResult {
    const problem = { detail: `${socket}: ${codeOf(error) ?? messageOf(error)}`, fix: FIXES[codeOf(error) ?? ""] };
    if (!last) return { state: "failed", ...problem };
    // A kubelet that goes away does not bring a missing device back, so what it last knew of devices stays.
    const facts = granted.length > 0 ? { grantedDevices: granted } : undefined;
    if (clock.now() - last.at > maxAgeMs(intervalMs)) return { state: "failed", ...problem, facts };
    return { state: "degraded", ...problem, facts: { allocations: last.allocations, ...facts } };
  }

  return {
    name: "kubelet",
    phase: "context",
    get interval() {
      return intervalMs;
    },
    async sample(known) {
      socket ??= candidates.find(mayExist);
      if (socket === undefined) {
        const fix = `on a Kubernetes node, ${FIND_SOCKET}`;
        return { state: "absent", detail: `no kubelet socket at ${candidates[0]}`, fix };
      }
      try {
        const { allocations, notes } = await read(socket, known);
        const kept = last && isDeepStrictEqual(allocations, last.allocations) ? last.allocations : allocations;
        // The first sample runs beside that of the pods, and may come before the devices are known.
        const warming = last === undefined;
        last = { allocations: kept, at: clock.now() };
        return { state: "ok", detail: socket, notes, warming, facts: { allocations: kept, grantedDevices: granted } };
      } catch (error) {
        return failure(error);
      }
    },
    close() {
      closed = true;
      client?.close();
    },
  };
}
