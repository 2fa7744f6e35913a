import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { noFacts } from "../../../../agent/model/source.ts";
import { KubeletClient } from "../../../../agent/sources/kubernetes/kubelet-client.ts";
import { kubeletSource } from "../../../../agent/sources/kubernetes/kubelet-source.ts";
import { decodeGrants } from "../../../../agent/sources/kubernetes/pod-resources.ts";
import { holder, startKubelet } from "../../../simulators/kubelet/index.ts";
import { aContext, aDevice, fakeClock } from "../../../support/builders.ts";
import { eventually, scratch } from "../../../support/processes.ts";

const known = { ...noFacts(), devices: [0, 1].map((index) => ({ at: 0, device: aDevice({ index, minor: index }) })) };
const TRAINER = { uuid: "GPU-1", namespace: "ml", pod: "trainer", container: "main", resource: "nvidia.com/gpu" };

function sourceOn(socket: string, env = {}) {
  const clock = fakeClock();
  const source = kubeletSource(aContext({ "pod-resources-socket": socket }, clock), env);
  onTestFinished(() => source.close!());
  return { source, clock, sample: async () => source.sample(known) };
}

async function setUp(socket?: string) {
  const kubelet = await startKubelet([holder("trainer", ["GPU-1"]), holder("web", [])], socket);
  onTestFinished(kubelet.stop);
  return { kubelet, ...sourceOn(kubelet.socket) };
}

describe("the kubelet source", () => {
  it("decodes a message assembled by hand from the field numbers", () => {
    const field = (number: number, ...parts: (Buffer | string)[]) => {
      const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
      return Buffer.concat([Buffer.from([(number << 3) | 2, body.length]), body]);
    };
    const container = field(3, field(1, "c"), field(2, field(1, "nvidia.com/gpu"), field(2, "GPU-a::1")));
    const futureVarint = Buffer.from([9 << 3, 0x81, 0x01]);
    expect(decodeGrants(field(1, field(1, "p"), futureVarint, field(2, "n"), container))).toEqual([
      { namespace: "n", pod: "p", container: "c", resource: "nvidia.com/gpu", ids: ["GPU-a::1"] },
    ]);
  });

  it("keeps its count of allocatable devices when the kubelet goes away", async () => {
    const { kubelet, sample, clock } = await setUp();
    kubelet.allocatable = ["nvidia0", "nvidia1", "nvidia2"];
    const grantedDevices = [{ vendor: "nvidia", ids: ["gpu-1"], allocatable: 3 }];
    expect((await sample()).facts).toMatchObject({ grantedDevices });
    kubelet.stop();
    clock.advance(3_600_000);
    const { state, facts } = await sample();
    expect({ state, facts }).toEqual({ state: "failed", facts: { grantedDevices } });
  });

  it("reports allocations, keeps the array while nothing changes, and drops a deleted pod", async () => {
    const { kubelet, sample } = await setUp();
    const first = await sample();
    expect(first).toMatchObject({ state: "ok", facts: { allocations: [TRAINER] } });
    kubelet.pods.reverse();
    expect((await sample()).facts!.allocations).toBe(first.facts!.allocations);
    kubelet.pods = [];
    expect(await sample()).toMatchObject({ state: "ok", facts: { allocations: [] } });
  });

  it("reads DRA claims in their new and old form, and a device that repeats per NUMA node", async () => {
    const { kubelet, sample } = await setUp();
    const claims = (resource: object) => [{ name: "claim", namespace: "ml", resources: [resource] }];
    const perNode = [0, 1].map((id) => ({ resource: "nvidia.com/gpu", ids: ["GPU-0"], topology: { nodes: [{ id }] } }));
    const containers = [
      { name: "new", claims: claims({ driver: "gpu.nvidia.com", pool: "node-1", device: "gpu-1" }) },
      { name: "old", claims: claims({ cdiDevices: [{ name: "k8s.gpu.nvidia.com/device=GPU-1" }] }) },
      { name: "numa", devices: perNode },
    ];
    kubelet.pods = [{ name: "p", namespace: "ml", containers }];
    expect((await sample()).facts!.allocations!.map((one) => [one.container, one.uuid, one.resource])).toEqual([
      ["numa", "GPU-0", "nvidia.com/gpu"],
      ["new", "GPU-1", "gpu.nvidia.com"],
      ["old", "GPU-1", "k8s.gpu.nvidia.com/device"],
    ]);
  });

  it("reads a reply of 8 MB, and then asks less often", async () => {
    const { kubelet, source, sample } = await setUp();
    kubelet.fault = "large";
    expect(await sample()).toMatchObject({ state: "ok", facts: { allocations: [TRAINER] } });
    expect(source.interval).toBe(10_000);
    kubelet.fault = undefined;
    await sample();
    expect(source.interval).toBe(3000);
  });

  it.each([
    ["rate-limit", /rate limited: rejected by rate limit/],
    ["error", /gRPC status 13: out of order/],
    ["garbage", /not a PodResources list/],
    ["oversized", /larger than 32 MiB/],
  ] as const)("bridges a short %s, drops stale allocations, and recovers", async (fault, detail) => {
    const { kubelet, clock, sample } = await setUp();
    await sample();
    kubelet.fault = fault;
    clock.advance(3000);
    expect(await sample()).toMatchObject({ state: "degraded", facts: { allocations: [TRAINER] } });
    clock.advance(7000);
    const failed = await sample();
    expect([failed.state, failed.facts?.allocations]).toEqual(["failed", undefined]);
    expect(failed.detail).toMatch(detail);
    kubelet.fault = undefined;
    expect(await sample()).toMatchObject({ state: "ok", facts: { allocations: [TRAINER] } });
  });

  it("follows a restart to the new socket", async () => {
    const { kubelet, clock, sample } = await setUp();
    await sample();
    kubelet.stop();
    clock.advance(10_000);
    await eventually(async () =>
      expect(await sample()).toMatchObject({ state: "failed", detail: `${kubelet.socket}: ENOENT` }),
    );
    await kubelet.start();
    expect(await sample()).toMatchObject({ state: "ok", facts: { allocations: [TRAINER] } });
  });

  it("gives up on a kubelet that hangs or dies in mid-call", async () => {
    const { kubelet } = await setUp();
    const client = new KubeletClient();
    kubelet.fault = "hang";
    const cut = client.list(kubelet.socket, 60_000);
    await eventually(() => expect(kubelet.calls).toBe(1));
    await Promise.all([expect(cut).rejects.toThrow(), kubelet.restart()]);
    await expect(client.list(kubelet.socket, 50)).rejects.toThrow("no reply within 0.05 s");
  });

  it("is absent until a socket appears, but failed in a cluster", async () => {
    const socket = join(scratch(), "kubelet.sock");
    const { sample } = sourceOn(socket);
    expect((await sample()).state).toBe("absent");
    const inCluster = await sourceOn(socket, { KUBERNETES_SERVICE_HOST: "127.0.0.1" }).sample();
    expect([inCluster.state, inCluster.fix]).toEqual(["failed", expect.stringContaining("kubeletRoot")]);
    await setUp(socket);
    expect((await sample()).state).toBe("ok");
  });
});
