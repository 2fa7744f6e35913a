import type { Device } from "../../agent/model/device.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { SourceContext } from "../../agent/model/source.ts";
import type { Engine } from "../../agent/model/workload.ts";
import { VENDORS } from "../../agent/vendors/index.ts";
import { silentLog } from "../../common/log.ts";
import { settingsFrom } from "../../common/settings/setting.ts";

const EPOCH = Date.UTC(2026, 0, 1);

export function fakeClock() {
  let now = 0;
  return {
    now: () => now,
    wall: () => EPOCH + now,
    advance(milliseconds: number) {
      now += milliseconds;
    },
  };
}

export function aContext(flags: Record<string, string | string[]> = {}, clock: SourceContext["clock"] = fakeClock()) {
  return { setting: settingsFrom({ discover: "off", ...flags }), clock, log: silentLog, vendors: VENDORS };
}

export function aDevice(fields: Partial<Device> = {}): Device {
  const index = fields.index ?? 0;
  const uuid = fields.uuid ?? `GPU-${index}`;
  const kind = { memoryKind: "dedicated", laneSource: "gpm" } as const;
  return {
    vendor: "nvidia",
    device: `gpu${index}`,
    uuid,
    index,
    card: uuid,
    ...kind,
    up: true,
    counters: {},
    ...fields,
  };
}

export function anEngine(fields: Partial<Engine> = {}): Engine {
  const endpoint = fields.endpoint ?? "127.0.0.1:8000";
  return { id: endpoint, endpoint, engine: "vllm", devices: [], counters: {}, rates: {}, ...fields };
}

export function aSnapshot(fields: Partial<Snapshot> = {}): Snapshot {
  const at = fields.at ?? 0;
  return {
    version: 1,
    time: EPOCH + at,
    at,
    agent: { version: "0.0.0", demo: false, intervalSeconds: 1 },
    host: { hostname: "node-1" },
    devices: [],
    workloads: [],
    allocations: [],
    pods: [],
    endpoints: [],
    engines: [],
    findings: [],
    sources: [],
    ...fields,
  };
}
