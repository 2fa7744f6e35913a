import { FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import type { Field } from "../../../../../native-bindings/nvml/fields.ts";
import type { Throughput } from "../../../../model/device.ts";
import type { GpuReading } from "../messages.ts";
import { EVERY, type PlannedRead } from "./schedule.ts";
import { now } from "./time.ts";
import { scaled } from "./units.ts";

const KIB = 1024;
/** Every third round at the default interval, which is as seldom as the 5 s for which a reading is current allow. */
const PCIE_EVERY_MS = 2500;

const REPLAYS: Field = { id: FIELD.PCIE_REPLAY_COUNTER };

/** The plan for the state of a GPU's link to its CPU. */
export const PCIE_READS: readonly PlannedRead[] = [
  {
    seconds: EVERY.regularly,
    fields: () => [REPLAYS],
    read(device, values, fields) {
      values.pcieGeneration = device.u32("nvmlDeviceGetCurrPcieLinkGeneration") || undefined;
      values.pcieWidth = device.u32("nvmlDeviceGetCurrPcieLinkWidth") || undefined;
      values.pcieReplays = fields.get(REPLAYS) ?? device.u32("nvmlDeviceGetPcieReplayCounter");
    },
  },
  {
    seconds: EVERY.rarely,
    read(device, values) {
      values.pcieMaxGeneration = device.u32("nvmlDeviceGetMaxPcieLinkGeneration") || undefined;
      values.pcieMaxWidth = device.u32("nvmlDeviceGetMaxPcieLinkWidth") || undefined;
      values.cpuLink = device.u32("nvmlDeviceGetC2cModeInfoV") === NVML.FEATURE_ENABLED ? "c2c" : undefined;
    },
  },
];

/** PCIe throughput where GPM gives none. Each call blocks for 20 ms, so it runs between readings. */
export class PcieMeter {
  measuredAt = Number.NEGATIVE_INFINITY;
  needed = false;
  readonly #device: NvmlDevice;
  #unsent: Throughput | undefined;

  constructor(device: NvmlDevice) {
    this.#device = device;
  }

  get isDue(): boolean {
    return this.needed && now() - this.measuredAt >= PCIE_EVERY_MS;
  }

  measure(): void {
    this.measuredAt = now();
    this.#unsent = {
      txBytesPerSecond: scaled(this.#device.u32Of("nvmlDeviceGetPcieThroughput", NVML.PCIE_UTIL_TX_BYTES), KIB),
      rxBytesPerSecond: scaled(this.#device.u32Of("nvmlDeviceGetPcieThroughput", NVML.PCIE_UTIL_RX_BYTES), KIB),
    };
  }

  /** Each measurement is handed over once. */
  take(): GpuReading["measuredPcie"] {
    const throughput = this.#unsent;
    this.#unsent = undefined;
    return throughput && { throughput, ageMs: Math.round(now() - this.measuredAt) };
  }
}
