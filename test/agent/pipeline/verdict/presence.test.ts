import { describe, expect, it } from "vitest";
import { grantedDevices } from "../../../../agent/sources/kubernetes/granted.ts";
import { writeClearNote } from "../../../../agent/sources/state/files.ts";
import { VENDORS } from "../../../../agent/vendors/index.ts";
import { uuidOf } from "../../../simulators/nvml/index.ts";
import { addressOf, type NodeFiles, nodeFiles } from "../../../support/sick-node.ts";
import { agentOn, findingsOf, gpus, verdictOf } from "./rig.ts";

function nodeWith(count: number, card: Parameters<NodeFiles["plug"]>[1] = {}) {
  const node = nodeFiles();
  node.plug("0000:00:00.0", { vendor: "0x8086", class: "0x060000", driver: null });
  for (let index = 0; index < count; index++) node.plug(addressOf(index), card);
  return node;
}

const MISSING = `drain reboot: device_missing ${addressOf(7)}`;

describe("the driver lists 7 GPUs, and the bus has an eighth function", () => {
  it.each([
    ["bound to the driver", {}, MISSING],
    ["that failed to start", { driver: null }, MISSING],
    ["passed to a VM", { driver: "vfio-pci" }, "ok"],
    ["that is a virtual function", { virtual: true }, "ok"],
    ["that is an NVSwitch", { class: "0x068000" }, "ok"],
    ["that is an old card for the screen", { class: "0x030000", device: "0x128b", driver: null }, "ok"],
  ])("%s", async (_name, card, verdict) => {
    const node = nodeWith(7);
    node.plug(addressOf(7), card);
    const snapshot = await (await agentOn(node)).round(gpus(7));
    expect([verdictOf(snapshot), snapshot.expectedDevices]).toEqual([verdict, { nvidia: verdict === "ok" ? 7 : 8 }]);
  });

  it("that the driver excludes", async () => {
    const node = nodeWith(8);
    node.write(`proc/driver/nvidia/gpus/${addressOf(7)}/information`, "Model: \t H100\nGPU Excluded:\t Yes\n");
    expect(verdictOf(await (await agentOn(node)).round(gpus(7)))).toBe("ok");
  });
});

describe("a container or job with some of the GPUs", () => {
  it.each([
    [{ NVIDIA_VISIBLE_DEVICES: "0,1" }, "ok"],
    [{ NVIDIA_VISIBLE_DEVICES: "void", KUBERNETES_SERVICE_HOST: "a" }, "ok"],
    [{ SLURM_JOB_ID: "7" }, "ok"],
    [{ NVIDIA_VISIBLE_DEVICES: "all", KUBERNETES_SERVICE_HOST: "a" }, "drain"],
    [{}, "drain"],
  ])("%j gives %s", async (env, verdict) => {
    const node = nodeWith(8);
    for (const name of ["nvidia0", "nvidia1", "nvidiactl"]) node.write(`dev/${name}`, "");
    const { health } = await (await agentOn(node, { env })).round(gpus(2));
    expect([health!.verdict, health!.blindSpots.length]).toEqual([verdict, verdict === "ok" ? 1 : 0]);
  });

  it("still sees a card that is off the bus", async () => {
    const node = nodeWith(7);
    node.plug(addressOf(7), { offBus: true });
    expect(verdictOf(await (await agentOn(node, { env: { SLURM_JOB_ID: "7" } })).round(gpus(2)))).toBe(MISSING);
  });
});

it.each([
  ["rebellions", "0x1eff"],
  ["furiosa", "0x1ed2"],
])("an NPU of %s is missed too", async (vendor, id) => {
  const node = nodeWith(8, { vendor: id, class: "0x120000", driver: vendor });
  expect(verdictOf(await (await agentOn(node)).round(gpus(7, { vendor })))).toBe(MISSING);
});

describe("a card that is gone from the bus", () => {
  it("is missed after a reboot, until its removal is accepted", async () => {
    const node = nodeWith(8);
    await (await agentOn(node)).round(gpus(8));
    node.unplug(addressOf(7));
    node.reboot();
    const agent = await agentOn(node);
    expect(verdictOf(await agent.round(gpus(7)))).toBe("drain service: device_missing");
    await writeClearNote(node.state);
    expect(verdictOf(await agent.round(gpus(7)))).toBe("ok");
  });

  it("is missed through the kubelet, which counts no time slice and no MIG instance", async () => {
    const listed = gpus(2).map((gpu) => ({ ...gpu, uuid: uuidOf(gpu.index) }));
    const verdictWith = async (...ids: string[]) => {
      const grants = [{ namespace: "n", pod: "p", container: "c", resource: "nvidia.com/gpu", ids }];
      const facts = { grantedDevices: grantedDevices(grants, [], VENDORS) };
      return (await (await agentOn(nodeWith(2))).round(listed, facts)).health!.verdict;
    };
    expect(await verdictWith(uuidOf(2))).toBe("drain");
    expect(await verdictWith(`${uuidOf(0)}::0`, `${uuidOf(0)}::1`, uuidOf(1), `MIG-${uuidOf(3).slice(4)}`)).toBe("ok");
    expect(await verdictWith(uuidOf(0), uuidOf(1), "gpu-0", "gpu-1")).toBe("ok");
  });

  it("is not missed through a kubelet that still offers a card that went to a VM", async () => {
    const node = nodeWith(2);
    node.plug(addressOf(2), { driver: "vfio-pci" });
    const facts = { grantedDevices: grantedDevices([], [], VENDORS, { nvidia: 3 }) };
    expect(verdictOf(await (await agentOn(node)).round(gpus(2), facts))).toBe("ok");
  });

  it("stays missed when a card that the driver never listed leaves the bus at a reboot", async () => {
    const node = nodeWith(8);
    expect(verdictOf(await (await agentOn(node)).round(gpus(7)))).toBe(MISSING);
    node.unplug(addressOf(7));
    node.reboot();
    expect(verdictOf(await (await agentOn(node)).round(gpus(7)))).toBe("drain service: device_missing");
  });

  it.each([
    [8, 7, "drain service: device_missing"],
    [7, 8, "ok"],
  ])("--expect-devices %d overrules a bus with %d", async (expectedDevices, onBus, verdict) => {
    expect(verdictOf(await (await agentOn(nodeWith(onBus), { expectedDevices })).round(gpus(7)))).toBe(verdict);
  });
});

it("a GPU that is passed to a VM while the agent runs is not missing", async () => {
  const node = nodeWith(8);
  const agent = await agentOn(node);
  await agent.round(gpus(8));
  node.plug(addressOf(7), { driver: "vfio-pci" });
  expect(verdictOf(await agent.round(gpus(7)))).toBe("ok");
});

describe("when no device can be read", () => {
  it("cards without a driver drain the node, but not while it boots", async () => {
    const node = nodeWith(8, { driver: null });
    expect(verdictOf(await (await agentOn(node)).round([]))).toBe("drain service: driver_absent");
    node.reboot(90);
    expect(verdictOf(await (await agentOn(node)).round([]))).toBe("unknown: driver_absent");
  });

  it("cards with a driver that the agent cannot reach are unknown", async () => {
    const snapshot = await (await agentOn(nodeWith(8))).round([]);
    expect([verdictOf(snapshot), findingsOf(snapshot)]).toEqual(["unknown: driver_absent", ["warning driver_absent"]]);
  });

  it("a stuck driver, a library of the wrong version and a tool that fails are unknown", async () => {
    const agent = await agentOn(nodeWith(2));
    await agent.round(gpus(2));
    const verdict = async (...round: Parameters<typeof agent.round>) => (await agent.round(...round)).health!.verdict;
    expect(await verdict(gpus(2, { up: false, downCause: "driver" }))).toBe("unknown");
    const failed = { source: "nvml", state: "failed", detail: "version mismatch" } as const;
    expect(await verdict(gpus(2, { up: false, downReason: failed.detail }), {}, [failed])).toBe("unknown");
    expect(await verdict([])).toBe("unknown");
  });

  it("a driver that has named only some GPUs so far is unknown", async () => {
    const starting = { source: "nvml", state: "degraded", warming: true } as const;
    expect(verdictOf(await (await agentOn(nodeWith(8))).round(gpus(3), {}, [starting]))).toBe("unknown: unreadable");
  });

  it.each([
    [undefined, "unknown: unreadable"],
    [0, "ok"],
    [1, "drain service: device_missing"],
  ])("a node without cards, with --expect-devices %s, is %s", async (expectedDevices, verdict) => {
    expect(verdictOf(await (await agentOn(nodeWith(0), { expectedDevices })).round([]))).toBe(verdict);
  });
});
