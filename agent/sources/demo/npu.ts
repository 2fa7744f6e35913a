import type { Device } from "../../model/device.ts";
import { DIES_PER_CARD, type Slot } from "./layout.ts";
import { bytesOf, celsiusOf, GIB, loadOf, mean, sum, wattsOf } from "./physics.ts";
import { rounded, wave } from "./signal.ts";

/** What both NPU vendors' tools give. */
function npuAt({ vendor, index, uuid, seats }: Slot, seconds: number, name: string, memory: number): Device {
  const jobs = seats.map((seat) => seat.tenant.job);
  return {
    vendor,
    device: `${name}${index}`,
    uuid,
    index,
    card: uuid,
    up: true,
    counters: {},
    memoryKind: "dedicated",
    laneSource: "none",
    driverVersion: "demo",
    firmwareVersion: "demo",
    utilization: rounded(sum(jobs.map((job) => loadOf(job, index, seconds)))),
    memoryUsedBytes: sum(jobs.map((job) => bytesOf(job, memory))),
    memoryTotalBytes: memory,
    temperatureCelsius: { core: celsiusOf(jobs, index, seconds) },
    processes: seats.map(({ pid, tenant }) => ({ pid, name: tenant.job.worker })),
  };
}

/** One die of a card with several. */
export function rebellionsAt(slot: Slot, seconds: number): Device {
  const { index, seats } = slot;
  const device = npuAt(slot, seconds, "rbln", 15.75 * GIB);
  const card = `demo-card-${Math.floor(index / DIES_PER_CARD)}`;
  const jobs = seats.map((seat) => seat.tenant.job);
  const { memoryUsedBytes: memoryBytes, utilization } = device;
  return {
    ...device,
    model: "Demo NPU 16GB die",
    card,
    serial: card,
    pciDeviceId: "0000",
    numaNode: 0,
    performanceState: 2,
    pciBusId: `0001:${(0x10 + index).toString(16)}:00.0`,
    powerWatts: index % DIES_PER_CARD === 0 ? wattsOf(jobs, index, seconds, 45, 350) : undefined,
    pcie: { generation: 5, width: 8 },
    processes: device.processes?.map((process) => ({ ...process, memoryBytes, utilization })),
  };
}

export function furiosaAt(slot: Slot, seconds: number): Device {
  const { index, seats } = slot;
  const device = npuAt(slot, seconds, "npu", 47.5 * GIB);
  const jobs = seats.map((seat) => seat.tenant.job);
  const cores = Array.from({ length: 8 }, (_, core) =>
    rounded((device.utilization ?? 0) * wave(0.94, 0.06, 11, core).at(seconds)),
  );
  return {
    ...device,
    model: "Demo NPU 48GB",
    serial: `demo-npu-${index}`,
    pciBusId: `0002:${(0x10 + index).toString(16)}:00.0`,
    utilization: rounded(mean(cores)),
    cores: Object.fromEntries(cores.entries()),
    powerWatts: wattsOf(jobs, index, seconds, 38, 180),
    powerLimitWatts: 180,
    clockHertz: { core: 2000e6 },
  };
}
