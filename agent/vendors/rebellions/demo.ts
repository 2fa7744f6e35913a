import type { DemoSlot, VendorDemo } from "../../model/demo.ts";
import type { Device } from "../../model/device.ts";
import { PREFILL } from "../../sources/demo/jobs.ts";
import { npuAt } from "../../sources/demo/npu.ts";
import { GIB, wattsOf } from "../../sources/demo/physics.ts";

const DIES_PER_CARD = 4;

/** One die of a card with several. */
function rebellionsAt(slot: DemoSlot, seconds: number): Device {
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

export const rebellionsDemo: VendorDemo = {
  uuidPrefix: "rbln-demo",
  resource: "rebellions.ai/ATOM",
  jobs: Array.from({ length: DIES_PER_CARD }, () => [PREFILL]),
  rarity: 4,
  deviceAt: rebellionsAt,
};
