// docs/top.md#recording describes the format.

export const RECORDING_VERSION = 1;
export const MAGIC = "accelens-recording ";
export const FIRST_LINE = Buffer.from(`${MAGIC}${RECORDING_VERSION}\n`);

export const FRAME_HEADER_BYTES = 12;
export const MAX_SNAPSHOT_BYTES = 32 * 1024 * 1024;
/** What deflate can look back on. */
const DICTIONARY_BYTES = 32 * 1024;

const [KEY, DEPENDENT] = [0x4b, 0x44];

export interface FrameHeader {
  /** A key frame stands alone; the frames up to the next one are compressed against it. */
  key: boolean;
  /** Milliseconds since the first frame. */
  elapsed: number;
  length: number;
}

function checkOf(header: Buffer): number {
  return header.subarray(0, FRAME_HEADER_BYTES - 1).reduce((check, byte) => check ^ byte, 0xff);
}

export function encodeHeader({ key, elapsed, length }: FrameHeader): Buffer {
  const header = Buffer.alloc(FRAME_HEADER_BYTES);
  header[0] = key ? KEY : DEPENDENT;
  header.writeUIntBE(elapsed, 1, 6);
  header.writeUInt32BE(length, 7);
  header[FRAME_HEADER_BYTES - 1] = checkOf(header);
  return header;
}

/** `undefined` when the bytes are no header. */
export function decodeHeader(header: Buffer): FrameHeader | undefined {
  if ((header[0] !== KEY && header[0] !== DEPENDENT) || header[FRAME_HEADER_BYTES - 1] !== checkOf(header)) {
    return undefined;
  }
  const length = header.readUInt32BE(7);
  return length > MAX_SNAPSHOT_BYTES ? undefined : { key: header[0] === KEY, elapsed: header.readUIntBE(1, 6), length };
}

export function dictionaryOf(keyFrameJson: Buffer): Buffer {
  return keyFrameJson.subarray(-DICTIONARY_BYTES);
}
