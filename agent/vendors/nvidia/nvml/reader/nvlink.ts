import { FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import { ALL_LINKS, type Field, type FieldValues, readFields } from "../../../../../native-bindings/nvml/fields.ts";
import type { NvLinkErrorKind, NvLinkErrors, NvLinkState } from "../../../../model/device.ts";
import { type GpuValues, ifAny } from "../values.ts";
import { EVERY, type PlannedRead } from "./schedule.ts";
import { now } from "./time.ts";
import { atMost, scaled } from "./units.ts";

const KIB = 1024;
const MAX_LINKS = 64;
/** How many links to try where the driver does not say how many there are. */
const PROBED_LINKS = 18;
const SHORTEST_RATE_MS = 50;
/** For a driver that takes one call for the state of each link. */
const ONE_BY_ONE_SECONDS = 30;

const LINK_COUNT: Field = { id: FIELD.NVLINK_LINK_COUNT };
const TX_KIB: Field = { id: FIELD.NVLINK_THROUGHPUT_DATA_TX, scope: ALL_LINKS };
const RX_KIB: Field = { id: FIELD.NVLINK_THROUGHPUT_DATA_RX, scope: ALL_LINKS };

const STATES: Record<number, NvLinkState> = {
  [NVML.NVLINK_STATE_INACTIVE]: "down",
  [NVML.NVLINK_STATE_ACTIVE]: "up",
  [NVML.NVLINK_STATE_SLEEP]: "asleep",
};

/** Up to NVLink 4, each kind has a total, a number for `nvmlDeviceGetNvLinkErrorCounter`, and perhaps a field by link. */
const OLDER_ERRORS: { kind: NvLinkErrorKind; total: Field; counter: number; linkId?: number }[] = [
  {
    kind: "crc_flit",
    total: { id: FIELD.NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL },
    counter: NVML.NVLINK_ERROR_DL_CRC_FLIT,
    linkId: FIELD.NVLINK_ERROR_DL_CRC,
  },
  { kind: "crc_data", total: { id: FIELD.NVLINK_CRC_DATA_ERROR_COUNT_TOTAL }, counter: NVML.NVLINK_ERROR_DL_CRC_DATA },
  {
    kind: "replay",
    total: { id: FIELD.NVLINK_REPLAY_ERROR_COUNT_TOTAL },
    counter: NVML.NVLINK_ERROR_DL_REPLAY,
    linkId: FIELD.NVLINK_ERROR_DL_REPLAY,
  },
  {
    kind: "recovery",
    total: { id: FIELD.NVLINK_RECOVERY_ERROR_COUNT_TOTAL },
    counter: NVML.NVLINK_ERROR_DL_RECOVERY,
    linkId: FIELD.NVLINK_ERROR_DL_RECOVERY,
  },
  { kind: "ecc", total: { id: FIELD.NVLINK_ECC_DATA_ERROR_COUNT_TOTAL }, counter: NVML.NVLINK_ERROR_DL_ECC_DATA },
];

/** NVLink 5 has none of those, and counts these link by link. */
const NEWER_ERRORS: { kind: NvLinkErrorKind; linkId: number }[] = [
  { kind: "recovery", linkId: FIELD.NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS },
  { kind: "recovery_failed", linkId: FIELD.NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS },
  { kind: "malformed", linkId: FIELD.NVLINK_COUNT_MALFORMED_PACKET_ERRORS },
  { kind: "overrun", linkId: FIELD.NVLINK_COUNT_BUFFER_OVERRUN_ERRORS },
  { kind: "receive", linkId: FIELD.NVLINK_COUNT_RCV_ERRORS },
  { kind: "integrity", linkId: FIELD.NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS },
  { kind: "discard", linkId: FIELD.NVLINK_COUNT_XMIT_DISCARDS },
  { kind: "symbol", linkId: FIELD.NVLINK_COUNT_SYMBOL_ERRORS },
];

type ByLink = (number | undefined)[];

function rate(total: number | undefined, before: number | undefined, elapsedMs: number): number | undefined {
  return total === undefined || before === undefined ? undefined : scaled(total - before, 1000 / elapsedMs);
}

/** The state, traffic and errors of one GPU's NVLinks. */
export class NvLinks {
  #links: number[] = [];
  readonly #fieldsById = new Map<number, Field[]>();
  /** The last count that each link gave, by what was counted. */
  readonly #lastCounts = new Map<string, ByLink>();
  #statesOneByOne = false;
  /** Whether the driver last gave the traffic of all links together, so that the single links need not be asked. */
  #hasTrafficTotals = false;
  #trafficAt = Number.NEGATIVE_INFINITY;

  readonly reads: readonly PlannedRead[] = [
    {
      seconds: () => (this.#statesOneByOne ? ONE_BY_ONE_SECONDS : EVERY.regularly),
      afterEvent: true,
      fields: () => this.#eachLink(FIELD.NVLINK_GET_STATE),
      read: (device, values, fields) => this.#readStates(device, values, fields),
    },
    {
      // GPM gives the rates where there is GPM, and then the totals need not be as fresh.
      seconds: ({ gpm }) => (gpm?.nvlink ? EVERY.often : EVERY.round),
      fields: () => this.#trafficFields(),
      read: (_device, values, fields) => this.#readTraffic(values, fields),
    },
    {
      seconds: EVERY.seldom,
      afterEvent: true,
      fields: () => this.#errorFields(),
      read: (device, values, fields) => this.#readErrors(device, values, fields),
    },
  ];

  /** Finds how many links there are. It has to come before the reads, whose fields depend on it. */
  count(device: NvmlDevice): void {
    let count = atMost(readFields(device, [LINK_COUNT]).get(LINK_COUNT), MAX_LINKS);
    if (count === undefined) {
      count = 0;
      while (count < PROBED_LINKS && device.u32Of("nvmlDeviceGetNvLinkState", count) !== undefined) count++;
    }
    if (count === this.#links.length) return;
    this.#links = Array.from({ length: count }, (_, link) => link);
    this.#fieldsById.clear();
    this.#lastCounts.clear();
  }

  #eachLink(id: number): Field[] {
    const fields = this.#fieldsById.get(id) ?? this.#links.map((scope) => ({ id, scope }));
    this.#fieldsById.set(id, fields);
    return fields;
  }

  #byLink(id: number, fields: FieldValues): ByLink {
    return this.#eachLink(id).map((field) => fields.get(field));
  }

  /**
   * The sum over the links, or `undefined` when none answers. A link that stops answering, as one does when it goes
   * down, keeps its last count: a sum with a part missing would look like a counter that was reset.
   */
  #sum(what: string, counts: ByLink): number | undefined {
    if (counts.every((count) => count === undefined)) return undefined;
    const last = this.#lastCounts.get(what) ?? [];
    const known = counts.map((count, link) => count ?? last[link]);
    this.#lastCounts.set(what, known);
    return known.reduce((sum: number, count) => sum + (count ?? 0), 0);
  }

  #readStates(device: NvmlDevice, values: GpuValues, fields: FieldValues): void {
    const batched = this.#byLink(FIELD.NVLINK_GET_STATE, fields);
    const codes = batched.map((code, link) => code ?? device.u32Of("nvmlDeviceGetNvLinkState", link));
    this.#statesOneByOne = batched.every((code) => code === undefined);
    const states = codes.map((code) => (code === undefined ? undefined : STATES[code]) ?? "unknown");
    values.nvlinkStates = states.length > 0 ? states : undefined;
  }

  #trafficFields(): Field[] {
    if (this.#links.length === 0) return [];
    if (this.#hasTrafficTotals) return [TX_KIB, RX_KIB];
    return [
      TX_KIB,
      RX_KIB,
      ...this.#eachLink(FIELD.NVLINK_COUNT_XMIT_BYTES),
      ...this.#eachLink(FIELD.NVLINK_COUNT_RCV_BYTES),
    ];
  }

  #readTraffic(values: GpuValues, fields: FieldValues): void {
    const elapsedMs = now() - this.#trafficAt;
    if (elapsedMs < SHORTEST_RATE_MS) return;
    const txBytes =
      scaled(fields.get(TX_KIB), KIB) ?? this.#sum("tx", this.#byLink(FIELD.NVLINK_COUNT_XMIT_BYTES, fields));
    const rxBytes =
      scaled(fields.get(RX_KIB), KIB) ?? this.#sum("rx", this.#byLink(FIELD.NVLINK_COUNT_RCV_BYTES, fields));
    const throughput = {
      txBytesPerSecond: rate(txBytes, values.nvlinkTxBytes, elapsedMs),
      rxBytesPerSecond: rate(rxBytes, values.nvlinkRxBytes, elapsedMs),
    };
    this.#trafficAt = now();
    this.#hasTrafficTotals = fields.has(TX_KIB) && fields.has(RX_KIB);
    values.nvlinkThroughput = values.gpm?.nvlink ? undefined : ifAny(throughput);
    values.nvlinkTxBytes = txBytes;
    values.nvlinkRxBytes = rxBytes;
  }

  #errorFields(): Field[] {
    if (this.#links.length === 0) return [];
    return [...OLDER_ERRORS.map(({ total }) => total), ...NEWER_ERRORS.flatMap(({ linkId }) => this.#eachLink(linkId))];
  }

  #readErrors(device: NvmlDevice, values: GpuValues, fields: FieldValues): void {
    const totals: NvLinkErrors = {};
    for (const { kind, linkId } of NEWER_ERRORS) totals[kind] = this.#sum(kind, this.#byLink(linkId, fields));
    if (!ifAny(totals)) {
      for (const errors of OLDER_ERRORS) {
        totals[errors.kind] = this.#olderTotal(
          device,
          errors,
          fields.get(errors.total),
          values.nvlinkErrors?.[errors.kind],
        );
      }
    }
    const byLink: Record<string, NvLinkErrors> = {};
    for (const kind of Object.keys(totals) as NvLinkErrorKind[]) {
      if (!totals[kind]) continue;
      this.#lastCounts.get(kind)?.forEach((count, link) => {
        if (count) byLink[link] = { ...byLink[link], [kind]: count };
      });
    }
    values.nvlinkErrors = ifAny(totals);
    values.nvlinkErrorsByLink = ifAny(byLink);
  }

  /** The links are asked one by one only when the driver gives no total, or the total has changed. */
  #olderTotal(
    device: NvmlDevice,
    { kind, counter, linkId }: (typeof OLDER_ERRORS)[number],
    total?: number,
    before?: number,
  ): number | undefined {
    if (total === 0 || (total !== undefined && total === before)) return total;
    const batched = linkId === undefined ? [] : this.#byLink(linkId, readFields(device, this.#eachLink(linkId)));
    const isBatched = batched.some((count) => count !== undefined);
    const sum = this.#sum(kind, isBatched ? batched : this.#links.map((link) => device.nvlinkErrors(link, counter)));
    return total ?? sum;
  }
}
