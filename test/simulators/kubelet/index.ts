// A kubelet's PodResources service: a real gRPC server on a Unix socket, with the faults that real ones show.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { scratch } from "../../support/processes.ts";

const definition = loadSync(fileURLToPath(new URL("pod-resources.proto", import.meta.url)));
const service: any = definition["v1.PodResourcesLister"];

/** `large` pads the reply to 8 MB, `oversized` to 40 MB. */
export const KUBELET_FAULTS = ["rate-limit", "error", "hang", "garbage", "large", "oversized"] as const;
export type KubeletFault = (typeof KUBELET_FAULTS)[number];

/** A pod of one container, as `pod-resources.proto` names its fields. */
export function holder(
  name: string,
  ids: string[],
  { namespace = "ml", container = "main", resource = "nvidia.com/gpu" } = {},
) {
  const topology = { nodes: [{ id: 1 }] };
  const memory = [{ kind: "memory", size: 2 ** 36, topology }];
  return {
    name,
    namespace,
    containers: [{ name: container, devices: [{ resource, ids, topology }], cpuIds: [2, 3], memory }],
  };
}

export function encodeReply(pods: object[]): Buffer {
  return Buffer.from(service.List.responseSerialize({ pods }));
}

/** Pods of a plugin that hands out memory as one id per mebibyte, which is how real replies grow so large. */
function padding(megabytes: number) {
  const ids = Array.from({ length: 20_000 }, (_, index) => `memory-${String(index).padStart(41, "0")}`);
  const pod = encodeReply([holder("padding", ids, { resource: "example.com/memory" })]);
  return Array<Buffer>(megabytes).fill(pod);
}

export async function startKubelet(pods: object[] = [], socket = join(scratch(), "kubelet.sock")) {
  let server: grpc.Server | undefined;

  function list(_call: unknown, reply: grpc.sendUnaryData<Buffer>) {
    kubelet.calls++;
    const { fault } = kubelet;
    if (fault === "hang") return;
    if (fault === "rate-limit")
      return reply({ code: grpc.status.RESOURCE_EXHAUSTED, details: "rejected by rate limit" });
    if (fault === "error") return reply({ code: grpc.status.INTERNAL, details: "out of order" });
    if (fault === "garbage") return reply(null, Buffer.from("0aff7f00", "hex"));
    // Encoded messages can be joined: a repeated field just goes on.
    const before = fault ? padding(fault === "large" ? 8 : 40) : [];
    reply(null, Buffer.concat([...before, encodeReply(kubelet.pods)]));
  }

  /** The kubelet gives each id an entry of its own. Without the feature, it answers with an error. */
  function allocatable(_call: unknown, reply: grpc.sendUnaryData<object>) {
    if (!kubelet.allocatable) return reply({ code: grpc.status.UNKNOWN, details: "GetAllocatableResources disabled" });
    const devices = kubelet.allocatable.map((id) => ({
      resource: "nvidia.com/gpu",
      ids: [id],
      topology: { nodes: [{ id: 1 }] },
    }));
    reply(null, { devices, cpuIds: [2, 3], memory: [{ kind: "memory", size: 2 ** 36 }] });
  }

  const kubelet = {
    socket,
    /** Assign to this and to `fault` at any time. */
    pods,
    fault: undefined as KubeletFault | undefined,
    /** The ids of the GPUs that its device plugin offers. */
    allocatable: [] as string[] | undefined,
    /** Those of `List`. */
    calls: 0,
    async start() {
      const started = new grpc.Server();
      started.addService(
        { ...service, List: { ...service.List, responseSerialize: (bytes: Buffer) => bytes } },
        { List: list, GetAllocatableResources: allocatable },
      );
      await new Promise((resolve, reject) =>
        started.bindAsync(`unix://${socket}`, grpc.ServerCredentials.createInsecure(), (error) =>
          error ? reject(error) : resolve(undefined),
        ),
      );
      server = started;
    },
    /** Cuts every connection and removes the socket. */
    stop() {
      server?.forceShutdown();
      server = undefined;
      rmSync(socket, { force: true });
    },
    async restart() {
      kubelet.stop();
      await kubelet.start();
    },
  };
  await kubelet.start();
  return kubelet;
}

/** Lays out one container's log names under `root` as the kubelet does, and returns what removes them. */
export function addPodLogs(
  root: string,
  { namespace = "ml", name, uid, container = "main", id }: Record<string, string>,
) {
  const folder = join(root, "pods", `${namespace}_${name}_${uid}`);
  const link = join(root, "containers", `${`${name}_${namespace}_${container}-${id}`.slice(0, 251)}.log`);
  mkdirSync(join(folder, container), { recursive: true });
  mkdirSync(join(root, "containers"), { recursive: true });
  symlinkSync(join(folder, container, "0.log"), link);
  return () => {
    for (const path of [folder, link]) rmSync(path, { recursive: true, force: true });
  };
}
