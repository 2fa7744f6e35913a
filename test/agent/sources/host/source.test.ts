import { statfsSync } from "node:fs";
import { totalmem } from "node:os";
import { afterEach, describe, expect, it, vi } from "vitest";
import { noFacts, type SourceResult } from "../../../../agent/model/source.ts";
import { host } from "../../../../agent/sources/host/index.ts";
import { parseInventory } from "../../../../agent/sources/host/inventory-output.ts";
import { hostSource } from "../../../../agent/sources/host/source.ts";
import { aContext, fakeClock } from "../../../support/builders.ts";
import { eventually, scratch } from "../../../support/processes.ts";
import { writeTree } from "../../../support/tool-source.ts";
import { diskstats, MEMINFO, netDev, stat } from "./fixture.ts";

afterEach(() => vi.unstubAllEnvs());

/** Each call writes files under a fixture /proc, and samples two seconds after the call before. */
function hostOn(sysFiles: string[] = []) {
  const [clock, proc, sys] = [fakeClock(), scratch(), scratch()];
  writeTree(sys, Object.fromEntries(sysFiles.map((file) => [`class/net/${file}`, ""])));
  const source = hostSource({ proc, sys }, { current: () => ({ warming: false }), close: async () => {} }, clock);
  return (files: Record<string, string>) => {
    writeTree(proc, files);
    clock.advance(2000);
    const result = source.sample(noFacts()) as SourceResult;
    return { ...result, ...result.facts!.host![0] };
  };
}

describe("the host source", () => {
  it("is warming until it has rates", () => {
    const next = hostOn();
    const zeros = Array(9).fill(0);
    expect(next({ stat: stat(zeros, zeros), meminfo: MEMINFO, uptime: "90.25 170.00\n" })).toMatchObject({
      state: "ok",
      warming: true,
      cpuCount: 2,
      cpuUtilization: undefined,
      uptimeSeconds: 90,
      memoryTotalBytes: 8000 * 1024,
      memoryUsedBytes: 2000 * 1024,
    });
    expect(next({ stat: stat([100, 20, 30, 20, 0, 10, 10, 10, 90], [20, 0, 0, 140, 40, 0, 0, 0, 0]) })).toMatchObject({
      warming: false,
      cpuUtilization: 0.5,
      cpuIowait: 0.1,
      cpuBusiest: 0.9,
      counters: { cpuBusySeconds: 2, cpuIowaitSeconds: 0.4 },
    });
  });

  it("does not let iowait go down when the kernel's figure does", () => {
    const next = hostOn();
    next({ stat: stat([0, 0, 0, 100, 50, 0, 0, 0, 0]) });
    expect(next({ stat: stat([50, 0, 0, 160, 40, 0, 0, 0, 0]) })).toMatchObject({
      cpuUtilization: 0.5,
      cpuIowait: 0,
      counters: { cpuIowaitSeconds: 0.5 },
    });
  });

  it("counts each drive once", () => {
    const repeats = ["nvme0n1p1", "nvme0c0n1", "sda1", "dm-0", "md0", "loop3", "zram0", "mmcblk0p1"];
    const disks = Object.fromEntries(["nvme0n1", "sda", "vdab", ...repeats].map((name) => [name, [2, 4]]));
    expect(hostOn()({ diskstats: diskstats(disks) }).counters).toMatchObject({
      diskReadBytes: 3072,
      diskWrittenBytes: 6144,
    });
  });

  it("has neither a drop nor a burst when a drive goes, resets or arrives", () => {
    const next = hostOn();
    next({ diskstats: diskstats({ sda: [100, 0], sdb: [900, 0], sdc: [1000, 0] }) });
    expect(next({ diskstats: diskstats({ sda: [108, 4], sdc: [0, 0], sdd: [7000, 7000] }) })).toMatchObject({
      diskReadBytesPerSecond: 2048,
      diskWrittenBytesPerSecond: 1024,
      counters: { diskReadBytes: 2008 * 512, diskWrittenBytes: 2048 },
    });
  });

  const virtual = ["lo", "bond0", "br0", "docker0", "veth1a", "eth0.100", "cali12", "tun0"];
  const interfaces = (...names: string[]) =>
    netDev(Object.fromEntries([...names, ...virtual].map((name) => [name, [10, 1]])));

  it("counts only interfaces with hardware of their own behind them", () => {
    const next = hostOn(["eth0/device", "uplink/device", "enP1s1/device", "enP1s1/master/device"]);
    const { counters } = next({ "net/dev": interfaces("eth0", "uplink", "enP1s1", "eth9") });
    expect(counters).toMatchObject({ networkReceivedBytes: 20, networkSentBytes: 2 });
  });

  it("reads the host's network from a pod, by name where /sys is the pod's", () => {
    const { counters } = hostOn()({
      "net/dev": interfaces("eth0"),
      "1/net/dev": interfaces("eno1", "ens2f0np0", "ib0"),
    });
    expect(counters!.networkReceivedBytes).toBe(30);
  });

  it("names the files that it cannot read, and reports no zeros for them", () => {
    const next = hostOn();
    const nothing = next({});
    expect(nothing).toMatchObject({ state: "failed", detail: expect.stringMatching(/stat or .*meminfo \(ENOENT\)$/) });
    expect(JSON.stringify(nothing.facts)).not.toMatch(/":\d/);
    expect(next({ meminfo: MEMINFO }).state).toBe("degraded");
  });

  it("goes by the node's name in a pod", () => {
    vi.stubEnv("NODE_NAME", "gpu-node-7");
    expect(hostOn()({}).hostname).toBe("gpu-node-7");
  });

  it("agrees with the system about this machine", async () => {
    const [source] = await host.create(aContext());
    const reading = await eventually(async () => {
      const { facts, warming } = await source.sample(noFacts());
      expect(warming).toBe(false);
      return facts!.host![0];
    }).finally(() => source.close!());
    expect(reading.memoryTotalBytes).toBe(totalmem());
    expect(reading.cpuModel).toMatch(/\w/);
    const { blocks, bsize } = statfsSync("/");
    expect(reading.filesystems!.find((one) => one.mount === "/")!.totalBytes / (blocks * bsize)).toBeCloseTo(1, 0);
  });
});

describe("the inventory", () => {
  it("keeps storage, largest first, and not what containers mount", () => {
    const mounts = ["/", "/data", "/etc/hosts", "/sys/firmware/efi/efivars", "/var/lib/kubelet/pods/1/volumes/x"];
    const fsSize = mounts.map((mount, place) => ({ mount, type: "ext4", used: 1, size: 10 + place }));
    fsSize.push({ mount: "/srv/docker/merged", type: "overlay", used: 1, size: 10 });
    expect(parseInventory(JSON.stringify({ fsSize })).filesystems).toEqual([
      { mount: "/data", usedBytes: 1, totalBytes: 11 },
      { mount: "/", usedBytes: 1, totalBytes: 10 },
    ]);
  });

  it("has the names when disk space never answers", () => {
    expect(
      parseInventory('{"osInfo":{"distro":"Ubuntu","release":"24.04"}}\n{"cpu":{"brand":"EPYC"}}\n{"fsSi'),
    ).toEqual({
      os: "Ubuntu 24.04",
      cpuModel: "EPYC",
    });
  });
});
