// Requests and messages are lines of JSON on a socket of their own, so a library that prints cannot corrupt them.
export const CHANNEL_FD = 3;

// The child overwrites one record in a shared file before each step. That wakes nobody, and it survives a crash.
export const MARKER_FD = 4;
export const MARKER_BYTES = 64;
const SEQUENCE_AT = 0;
const PATIENCE_AT = 4;
const LENGTH_AT = 8;
const STEP_AT = 9;

/** What the child last said that it was about to do. */
export interface Marker {
  sequence: number;
  patienceMs: number;
  /** Empty between requests. */
  step: string;
}

export type ChildMessage<Reply, Notice> =
  | { reply: Reply }
  | { notice: Notice }
  | { error: string }
  /** Only where no shared file could be made. */
  | { marker: Marker };

export function encodeMarker(record: Buffer, sequence: number, patienceMs: number, step: string): void {
  record.writeUInt32LE(sequence >>> 0, SEQUENCE_AT);
  record.writeUInt32LE(patienceMs, PATIENCE_AT);
  record[LENGTH_AT] = record.write(step, STEP_AT, "latin1");
}

export function decodeMarker(record: Buffer): Marker {
  return {
    sequence: record.readUInt32LE(SEQUENCE_AT),
    patienceMs: record.readUInt32LE(PATIENCE_AT),
    step: record.toString("latin1", STEP_AT, STEP_AT + record.readUInt8(LENGTH_AT)),
  };
}
