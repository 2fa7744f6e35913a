import { SNAPSHOT_VERSION, type Snapshot } from "../model/snapshot.ts";

export const MAX_HISTORY_SNAPSHOTS = 120;
export const MAX_HISTORY_BYTES = 3 * 1024 * 1024;

/**
 * Recent snapshots as JSON in one ring of bytes, which costs a fixed amount of memory and gives the garbage collector
 * nothing to walk. With 8 GPUs, keeping the objects takes 9% more of the main process's CPU. With 8 engines too, a
 * buffer for each snapshot adds 9 MB to its peak.
 */
export class History {
  readonly #ring: Buffer;
  #entries: { start: number; end: number }[] = [];

  constructor(maxBytes = MAX_HISTORY_BYTES) {
    this.#ring = Buffer.allocUnsafeSlow(maxBytes);
  }

  add(snapshot: Snapshot): void {
    const json = `,${JSON.stringify(snapshot)}`;
    const size = Buffer.byteLength(json);
    if (size > this.#ring.length) {
      this.#entries = [];
      return;
    }
    const entries = this.#entries;
    if (entries.length >= MAX_HISTORY_SNAPSHOTS) entries.shift();
    let start = entries.at(-1)?.end ?? 0;
    // Going back to the start as soon as there is room leaves the rest of the ring untouched, and so not resident.
    const roomAtStart = (entries[0]?.start ?? 0) >= size && (entries[0]?.start ?? 0) < start;
    if (roomAtStart || start + size > this.#ring.length) {
      while (entries[0] && entries[0].start >= start) entries.shift();
      start = 0;
    }
    while (entries[0] && entries[0].start < start + size && entries[0].end > start) entries.shift();
    this.#ring.write(json, start);
    entries.push({ start, end: start + size });
  }

  /** A `SnapshotHistory`. */
  json(): Buffer {
    // Each entry starts with its separating comma.
    const snapshots = this.#entries.map(({ start, end }, index) =>
      this.#ring.subarray(index === 0 ? start + 1 : start, end),
    );
    return Buffer.concat([
      Buffer.from(`{"version":${SNAPSHOT_VERSION},"snapshots":[`),
      ...snapshots,
      Buffer.from("]}"),
    ]);
  }
}
