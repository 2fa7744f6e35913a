import { FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import { ALL_LINKS, FieldQuery } from "../../../../../native-bindings/nvml/fields.ts";
import type { DeviceCounters, Throughput } from "../../../../model/device.ts";
import type { GpuReading } from "../messages.ts";
import { now } from "./time.ts";
import { atMost, ifAny, scaled } from "./units.ts";

const KIB = 1024;
const PCIE_EVERY_MS = 1500;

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

const MAX_LINKS = 64;
/** How many links to try where the driver does not say how many there are. */
const PROBED_LINKS = 18;
const SHORTEST_RATE_MS = 50;

const LINK_COUNT = new FieldQuery([{ id: FIELD.NVLINK_LINK_COUNT }]);
const KIBIBYTES = new FieldQuery([
  { id: FIELD.NVLINK_THROUGHPUT_DATA_TX, scope: ALL_LINKS },
  { id: FIELD.NVLINK_THROUGHPUT_DATA_RX, scope: ALL_LINKS },
]);
const ERRORS = [
  { name: "crc_flit", id: FIELD.NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL, kind: NVML.NVLINK_ERROR_DL_CRC_FLIT },
  { name: "crc_data", id: FIELD.NVLINK_CRC_DATA_ERROR_COUNT_TOTAL, kind: NVML.NVLINK_ERROR_DL_CRC_DATA },
  { name: "replay", id: FIELD.NVLINK_REPLAY_ERROR_COUNT_TOTAL, kind: NVML.NVLINK_ERROR_DL_REPLAY },
  { name: "recovery", id: FIELD.NVLINK_RECOVERY_ERROR_COUNT_TOTAL, kind: NVML.NVLINK_ERROR_DL_RECOVERY },
  { name: "ecc", id: FIELD.NVLINK_ECC_DATA_ERROR_COUNT_TOTAL, kind: NVML.NVLINK_ERROR_DL_ECC_DATA },
] as const;
const ERROR_TOTALS = new FieldQuery(ERRORS);

/** A sum with a part missing would look like a counter that was reset. */
function sum(values: (number | undefined)[]): number | undefined {
  if (values.length === 0 || values.includes(undefined)) return undefined;
  return values.reduce((total: number, value) => total + (value ?? 0), 0);
}

function rate(total: number | undefined, before: number | undefined, elapsedMs: number): number | undefined {
  return total === undefined || before === undefined ? undefined : scaled(total - before, 1000 / elapsedMs);
}

export interface NvLinkTraffic {
  txBytes?: number;
  rxBytes?: number;
  throughput?: Throughput;
}

export class NvLinks {
  readonly #device: NvmlDevice;
  #links: number[] = [];
  /** NVLink 5 counts bytes only link by link. */
  #perLink: [tx: FieldQuery, rx: FieldQuery] | undefined;
  #traffic: NvLinkTraffic = {};
  #trafficAt = 0;

  constructor(device: NvmlDevice) {
    this.#device = device;
  }

  /** `undefined` for a GPU without NVLink. */
  state(): { links: number; linksUp?: number } | undefined {
    const count = atMost(LINK_COUNT.read(this.#device)[0], MAX_LINKS);
    const states: (number | undefined)[] = [];
    for (let link = 0; link < (count ?? PROBED_LINKS); link++) {
      const state = this.#device.u32Of("nvmlDeviceGetNvLinkState", link);
      if (state === undefined && count === undefined) break;
      states.push(state);
    }
    if (states.length !== this.#links.length) this.#perLink = undefined;
    this.#links = states.map((_, link) => link);
    if (states.length === 0) return undefined;
    const up = states.filter((state) => state === NVML.FEATURE_ENABLED).length;
    return { links: states.length, linksUp: states.includes(undefined) ? undefined : up };
  }

  errors(): DeviceCounters["nvlinkErrors"] {
    if (this.#links.length === 0) return undefined;
    const totals = ERROR_TOTALS.read(this.#device);
    const errors: DeviceCounters["nvlinkErrors"] = {};
    ERRORS.forEach(({ name, kind }, at) => {
      errors[name] = totals[at] ?? sum(this.#links.map((link) => this.#device.nvlinkErrors(link, kind)));
    });
    return ifAny(errors);
  }

  traffic(): NvLinkTraffic | undefined {
    if (this.#links.length === 0) return undefined;
    const elapsedMs = now() - this.#trafficAt;
    if (elapsedMs < SHORTEST_RATE_MS) return this.#traffic;
    const [txBytes, rxBytes] = this.#totals();
    const throughput = ifAny({
      txBytesPerSecond: rate(txBytes, this.#traffic.txBytes, elapsedMs),
      rxBytesPerSecond: rate(rxBytes, this.#traffic.rxBytes, elapsedMs),
    });
    this.#trafficAt += elapsedMs;
    this.#traffic = { txBytes, rxBytes, throughput };
    return this.#traffic;
  }

  #totals(): (number | undefined)[] {
    const [tx, rx] = KIBIBYTES.read(this.#device);
    if (tx !== undefined || rx !== undefined) return [scaled(tx, KIB), scaled(rx, KIB)];
    const each = (id: number): FieldQuery => new FieldQuery(this.#links.map((scope) => ({ id, scope })));
    this.#perLink ??= [each(FIELD.NVLINK_COUNT_XMIT_BYTES), each(FIELD.NVLINK_COUNT_RCV_BYTES)];
    return this.#perLink.map((query) => sum(query.read(this.#device)));
  }
}
