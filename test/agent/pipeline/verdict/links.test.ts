import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Device } from "../../../../agent/model/device.ts";
import { nodeFiles } from "../../../support/sick-node.ts";
import { agentOn, findingsOf, gpus, verdictOf } from "./rig.ts";

const H100 = "NVIDIA H100 80GB HBM3";
const linked = (linksUp: number, model = H100): Partial<Device> => ({ model, nvlink: { links: 18, linksUp } });
const once = async (devices: Device[]) => (await agentOn(nodeFiles())).round(devices);

describe("NVLinks", () => {
  it.each<[string, Device[], string]>([
    ["12 of 18 on an H100", gpus(1, linked(12)), "drain reset_gpu: nvlink_degraded gpu0"],
    ["none, beside peers with all", gpus(8, linked(18), { 3: linked(0) }), "drain reset_gpu: nvlink_degraded gpu3"],
    ["12 of 18 on a bridged card", gpus(2, linked(12, "NVIDIA H100 PCIe")), "ok"],
    ["none in a VM with one GPU", gpus(1, linked(0, "NVIDIA A100-SXM4-80GB")), "ok"],
    ["those to one peer, in a VM with half a board", gpus(2, linked(6)), "ok"],
    ["none in MIG mode", gpus(8, linked(18), { 3: { ...linked(0), partitions: [] } }), "ok"],
  ])("%s", async (_name, devices, verdict) => {
    expect(verdictOf(await once(devices))).toBe(verdict);
  });

  it("that were up in this boot are missed after a restart, until they are back", async () => {
    const node = nodeFiles();
    const bridged = (linksUp: number) => gpus(1, linked(linksUp, "NVIDIA H100 PCIe"));
    await (await agentOn(node)).round(bridged(12));
    const agent = await agentOn(node);
    expect(verdictOf(await agent.round(bridged(8)))).toBe("drain reset_gpu: nvlink_degraded gpu0");
    expect(verdictOf(await agent.round(bridged(12)))).toBe("ok");
  });

  it("warn when errors keep growing, and drain when a recovery fails", async () => {
    const agent = await agentOn(nodeFiles());
    const round = (recovery: number, failed: number) => {
      const nvlink = { linksUp: 18, errorsByLink: { 3: { recovery_failed: failed } } };
      return agent.round(gpus(1, { nvlink, counters: { nvlinkErrors: { recovery, recovery_failed: failed } } }));
    };
    for (const recoveries of [500, 501, 502]) expect(findingsOf(await round(recoveries, 1))).toEqual([]);
    expect(findingsOf(await round(503, 1))).toEqual(["warning nvlink_degraded"]);
    expect(verdictOf(await round(503, 2))).toBe("drain reset_gpu: nvlink_degraded gpu0");
  });
});

describe("the fabric", () => {
  it.each<[Device["fabric"], string, string[]]>([
    [{ state: "completed", clique: 0 }, "ok", []],
    [{ state: "completed", health: "healthy", faults: { route_unhealthy: false } }, "ok", []],
    [{ state: "completed", health: "limited" }, "ok", ["warning fabric_unhealthy"]],
    [{ state: "completed", faults: { misconfigured: true } }, "drain", ["critical fabric_unhealthy"]],
    [{ state: "failed" }, "drain", ["critical fabric_unhealthy"]],
    [{ state: "in_progress" }, "drain", ["critical fabric_unhealthy"]],
  ])("%j is %s", async (fabric, verdict, findings) => {
    const snapshot = await once(gpus(1, { fabric }));
    expect([snapshot.health!.verdict, findingsOf(snapshot)]).toEqual([verdict, findings]);
  });

  it("is given time after a boot", async () => {
    const node = nodeFiles();
    node.reboot(120);
    const snapshot = await (await agentOn(node)).round(gpus(1, { fabric: { state: "in_progress" } }));
    expect(verdictOf(snapshot)).toBe("unknown: unreadable");
  });
});

describe("network ports", () => {
  const ACTIVE = { state: "4: ACTIVE", phys_state: "5: LinkUp", rate: "2.5 Gb/sec (1X SDR)" };
  const DOWN = { state: "1: DOWN", phys_state: "2: Polling", rate: "10 Gb/sec (4X SDR)" };

  it("are read in bytes, on InfiniBand and on EFA, and a missing figure is absent", async () => {
    const node = nodeFiles();
    node.setPort("a", { ...ACTIVE, "counters/port_rcv_data": 100, "counters/port_xmit_data": "N/A (no PMA)" });
    node.setPort("b", { ...DOWN, "hw_counters/rx_bytes": 100, "hw_counters/rx_drops": 2 });
    expect((await (await agentOn(node)).round(gpus(1))).networkPorts).toMatchObject([
      { adapter: "a", state: "active", rateBytesPerSecond: 312_500_000, receivedBytes: 400, sentBytes: undefined },
      { adapter: "b", state: "down", rateBytesPerSecond: undefined, receivedBytes: 100, errors: { rx_drops: 2 } },
    ]);
  });

  it("drain only when they were active in this boot, and carry work", async () => {
    const node = nodeFiles();
    for (const adapter of ["cabled", "gone", "management"]) node.setPort(adapter, ACTIVE);
    node.setPort("uncabled", DOWN);
    node.write("sys/class/infiniband/management/device/vpd", "\x82 SMDL=SW_MNG");
    expect(verdictOf(await (await agentOn(node)).round(gpus(1)))).toBe("ok");

    for (const adapter of ["cabled", "management"]) node.setPort(adapter, DOWN);
    rmSync(join(node.sys, "class/infiniband/gone"), { recursive: true });
    const verdict = verdictOf(await (await agentOn(node)).round(gpus(1)));
    expect(verdict).toBe("drain service: network_port_down cabled/1, network_port_down gone/1");
    node.reboot();
    expect(verdictOf(await (await agentOn(node)).round(gpus(1)))).toBe("ok");
  });
});

it("a link or port that was up and no longer tells its state is a blind spot", async () => {
  const node = nodeFiles();
  node.setPort("mlx5_0", { state: "4: ACTIVE" });
  const agent = await agentOn(node);
  const before = await agent.round(gpus(1, { nvlink: { linksUp: 2, states: ["up", "up"] } }));
  expect(before.health!.blindSpots).toEqual([]);
  node.setPort("mlx5_0", { state: "" });
  const after = await agent.round(gpus(1, { nvlink: { linksUp: 1, states: ["up", "unknown"] } }));
  expect(after.health).toMatchObject({ verdict: "ok", blindSpots: [{ source: "nvml" }, { source: "network" }] });
});
