import type { DemoSlot, VendorDemo } from "../../model/demo.ts";
import type { Device } from "../../model/device.ts";
import { SUMMARY } from "../../sources/demo/jobs.ts";
import { npuAt } from "../../sources/demo/npu.ts";
import { GIB, mean, wattsOf } from "../../sources/demo/physics.ts";
import { rounded, wave } from "../../sources/demo/signal.ts";

function furiosaAt(slot: DemoSlot, seconds: number): Device {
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

export const furiosaDemo: VendorDemo = {
  uuidPrefix: "npu-demo",
  resource: "furiosa.ai/rngd",
  jobs: [[SUMMARY]],
  rarity: 8,
  deviceAt: furiosaAt,
};
