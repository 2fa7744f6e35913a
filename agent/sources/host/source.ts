import { readFileSync } from "node:fs";
import { release } from "node:os";
import type { Clock } from "../../../common/clock.ts";
import { codeOf } from "../../../common/errors.ts";
import { nodeName } from "../../access/host-name.ts";
import type { Host } from "../../model/host.ts";
import type { Source } from "../../model/source.ts";
import { cpuMeter } from "./cpu.ts";
import type { Inventory } from "./inventory.ts";
import { parseCpus, parseDrives, parseInterfaces, parseMemory, parseUptime } from "./parse.ts";
import { cardFilter, trafficMeter } from "./traffic.ts";

export interface Roots {
  proc: string;
  sys: string;
}

export function hostSource(roots: Roots, inventory: Pick<Inventory, "current" | "close">, clock: Clock): Source {
  const identity: Host = { hostname: nodeName(), kernel: release() };
  const meters = { cpu: cpuMeter(), disk: trafficMeter(), network: trafficMeter() };
  const cardsOf = cardFilter(roots.sys);
  let isFirstSample = true;

  /** Why files of the current sample could not be read. */
  const errors = new Map<string, string | undefined>();

  function read(file: string): string {
    try {
      return readFileSync(`${roots.proc}/${file}`, "utf8");
    } catch (error) {
      errors.set(file, codeOf(error));
      return "";
    }
  }

  return {
    name: "host",
    phase: "hardware",
    sample() {
      const at = clock.now();
      errors.clear();
      const cpu = meters.cpu(parseCpus(read("stat")));
      const memory = parseMemory(read("meminfo"));
      const disk = meters.disk(parseDrives(read("diskstats")), at);
      // `net` is the reader's own network, which in a pod is the pod's. That of process 1 is the host's.
      const network = meters.network(cardsOf(parseInterfaces(read("1/net/dev") || read("net/dev"))), at);
      const slow = inventory.current();
      const host: Host = {
        ...identity,
        ...slow.host,
        ...cpu?.gauges,
        ...memory,
        uptimeSeconds: parseUptime(read("uptime")),
        diskReadBytesPerSecond: disk?.rates?.[0],
        diskWrittenBytesPerSecond: disk?.rates?.[1],
        networkReceivedBytesPerSecond: network?.rates?.[0],
        networkSentBytesPerSecond: network?.rates?.[1],
        counters: {
          ...cpu?.counters,
          diskReadBytes: disk?.totals[0],
          diskWrittenBytes: disk?.totals[1],
          networkReceivedBytes: network?.totals[0],
          networkSentBytes: network?.totals[1],
        },
      };
      // Rates need two samples, so a one-shot command has to wait for the second.
      const result = { facts: { host: [host] }, notes: slow.notes, warming: isFirstSample || slow.warming };
      isFirstSample = false;
      const unread: string[] = [];
      if (!cpu) unread.push("stat");
      if (!memory.memoryTotalBytes) unread.push("meminfo");
      if (unread.length === 0) return { ...result, state: "ok", detail: "CPU, memory, disks and network" };
      const code = unread.map((file) => errors.get(file)).find(Boolean);
      return {
        ...result,
        state: unread.length > 1 ? "failed" : "degraded",
        detail: `cannot read ${unread.map((file) => `${roots.proc}/${file}`).join(" or ")}${code ? ` (${code})` : ""}`,
        fix: "Point --proc-root at the host's /proc. Host readings need Linux.",
      };
    },
    close: () => inventory.close(),
  };
}
