import { closeSync, existsSync, openSync, read } from "node:fs";
import { join } from "node:path";
import type { NetworkPort } from "../../model/health.ts";
import { parseCounter, parseRate, parseStateWord } from "./parse.ts";

/** Those of the InfiniBand specification, then those of mlx5 and of EFA. A port has only some of them. */
const ERROR_FILES = [
  "counters/link_downed",
  "counters/link_error_recovery",
  "counters/symbol_error",
  "counters/local_link_integrity_errors",
  "counters/excessive_buffer_overrun_errors",
  "counters/port_rcv_errors",
  "counters/port_xmit_discards",
  "hw_counters/out_of_buffer",
  "hw_counters/packet_seq_err",
  "hw_counters/local_ack_timeout_err",
  "hw_counters/rnr_nak_retry_err",
  "hw_counters/rx_drops",
  "hw_counters/retrans_pkts",
  "hw_counters/unresponsive_remote_events",
];

/** InfiniBand counts data in words of four bytes, at any width of the link. EFA counts bytes. */
const INFINIBAND_TRAFFIC = { received: "counters/port_rcv_data", sent: "counters/port_xmit_data", unitBytes: 4 };
const EFA_TRAFFIC = { received: "hw_counters/rx_bytes", sent: "hw_counters/tx_bytes", unitBytes: 1 };

/** The state and the traffic are read each time, and the rest, which is five times as many files, less often. */
const READINGS_BETWEEN_DETAILS = 6;
const VALUE_BYTES = 64;

/**
 * Reading such a file sends a command to the adapter's firmware, which can take long, so that step is asynchronous.
 * Opening and closing do not reach the adapter, and cost a third as much when they are not.
 */
function readValue(file: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    try {
      const descriptor = openSync(file, "r");
      read(descriptor, Buffer.allocUnsafe(VALUE_BYTES), 0, VALUE_BYTES, 0, (error, length, buffer) => {
        closeSync(descriptor);
        resolve(error ? undefined : buffer.toString("latin1", 0, length));
      });
    } catch {
      resolve(undefined);
    }
  });
}

export type PortIdentity = Pick<NetworkPort, "adapter" | "port" | "pciBusId" | "role">;
type Details = Pick<NetworkPort, "linkLayer" | "physicalState" | "rateBytesPerSecond" | "sendWaitTicks" | "errors">;

export class PortReader {
  readonly #folder: string;
  readonly #identity: PortIdentity;
  readonly #errorFiles: string[];
  readonly #traffic: typeof INFINIBAND_TRAFFIC;
  #details: Details = {};
  #state: string | undefined;
  #readings = 0;

  constructor(folder: string, identity: PortIdentity) {
    this.#folder = folder;
    this.#identity = identity;
    this.#errorFiles = ERROR_FILES.filter((file) => existsSync(join(folder, file)));
    this.#traffic = existsSync(join(folder, EFA_TRAFFIC.received)) ? EFA_TRAFFIC : INFINIBAND_TRAFFIC;
  }

  /** One file at a time, so that a stuck adapter holds only one of the threads that all file reads share. */
  async read(): Promise<NetworkPort> {
    const state = parseStateWord(await this.#text("state"))?.toLowerCase();
    const isDetailsDue = this.#readings++ % READINGS_BETWEEN_DETAILS === 0;
    if (isDetailsDue || state !== this.#state) this.#details = await this.#readDetails(state === "active");
    this.#state = state;
    const receivedBytes = await this.#bytes(this.#traffic.received);
    const sentBytes = await this.#bytes(this.#traffic.sent);
    return { ...this.#identity, state, ...this.#details, receivedBytes, sentBytes };
  }

  async #readDetails(isActive: boolean): Promise<Details> {
    const errors: Record<string, number> = {};
    for (const file of this.#errorFiles) {
      const count = parseCounter(await this.#text(file));
      if (count !== undefined) errors[file.slice(file.indexOf("/") + 1)] = count;
    }
    return {
      linkLayer: this.#details.linkLayer ?? (await this.#text("link_layer"))?.trim(),
      physicalState: parseStateWord(await this.#text("phys_state")),
      // A port without a link shows the slowest rate that there is, and not 0.
      rateBytesPerSecond: isActive ? parseRate(await this.#text("rate")) : undefined,
      sendWaitTicks: parseCounter(await this.#text("counters/port_xmit_wait")),
      errors,
    };
  }

  async #bytes(file: string): Promise<number | undefined> {
    const count = parseCounter(await this.#text(file));
    return count === undefined ? undefined : count * this.#traffic.unitBytes;
  }

  #text(file: string): Promise<string | undefined> {
    return readValue(`${this.#folder}/${file}`);
  }
}
