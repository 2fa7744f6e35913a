export type Channel = "event" | "line";

interface Surplus {
  channel: Channel;
  count: number;
  at: number;
}

/** Most XIDs come twice, as an event of the driver and as a line of the kernel log, in either order. */
export class Pairing {
  readonly #surpluses = new Map<string, Surplus>();
  readonly #windowMs: number;

  /** Events carry no time, so two reports are taken for one XID when they arrive within `windowMs` of each other. */
  constructor(windowMs: number) {
    this.#windowMs = windowMs;
  }

  /** How many of `count` reports are not the second half of a pair. */
  unpaired(key: string, channel: Channel, count: number, at: number): number {
    const last = this.#surpluses.get(key);
    const waiting = last && at - last.at <= this.#windowMs ? last : undefined;
    if (!waiting || waiting.channel === channel) {
      this.#surpluses.set(key, { channel, count: count + (waiting?.count ?? 0), at });
      return count;
    }
    const unpaired = Math.max(0, count - waiting.count);
    if (unpaired > 0) this.#surpluses.set(key, { channel, count: unpaired, at });
    else waiting.count -= count;
    return unpaired;
  }
}
