import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { parseSnapshot } from "../../../agent/model/parse-snapshot.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { counted } from "../../../common/text/format.ts";
import * as format from "./format.ts";

export interface Frame {
  /** Milliseconds from the start of the file. Recordings that were joined follow each other without a pause. */
  elapsed: number;
  /** Where its body starts. */
  offset: number;
  length: number;
  /** `undefined` for a key frame. */
  key: Frame | undefined;
  /** Counts the recordings before its own, in a file that was joined from several with `cat`. */
  part: number;
}

/** Past this many frames only key frames are tried, so that a long file from a newer release is refused soon. */
export const FIRST_FRAMES = 60;
const SEARCH_BYTES = 64 * 1024;
/** The first byte of a zlib stream. */
const ZLIB_START = 0x78;

/** Finds and decodes the frames of a recording, and keeps none of them. */
export class RecordingFile {
  /** What is wrong with the file, as far as it has been read. */
  damage: string | undefined;
  private readonly descriptor: number;
  private readonly size: number;
  private readonly start: number;
  private lastKey: { frame: Frame; dictionary: Buffer } | undefined;

  /** Throws one line that names the cause when the file is no recording that this release reads. */
  constructor(file: string) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    this.descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const status = fstatSync(this.descriptor);
      if (!status.isFile()) throw new Error("it is not a regular file");
      this.size = status.size;
      this.start = this.checkVersion();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  *frames(): Generator<Frame> {
    let key: Frame | undefined;
    let position = this.start;
    let count = 0;
    let part = 0;
    let partStart = 0;
    let elapsed = 0;
    while (position + format.FRAME_HEADER_BYTES <= this.size) {
      const header = format.decodeHeader(this.bytes(position, format.FRAME_HEADER_BYTES));
      if (!header && this.bytes(position, format.FIRST_LINE.length).equals(format.FIRST_LINE)) {
        position += format.FIRST_LINE.length;
        part++;
        partStart = elapsed;
        key = undefined;
        continue;
      }
      if (!header || !(header.key || key) || partStart + header.elapsed < elapsed) {
        this.damage ??= `it is damaged at byte ${position}, and snapshots there are left out`;
        position = this.nextKeyFrame(position + 1, this.size);
        continue;
      }
      const offset = position + format.FRAME_HEADER_BYTES;
      if (offset + header.length > this.size) break;
      elapsed = partStart + header.elapsed;
      const frame: Frame = { elapsed, offset, length: header.length, key: header.key ? undefined : key, part };
      if (header.key) key = frame;
      yield frame;
      count++;
      position = offset + header.length;
    }
    if (position < this.size) this.damage ??= `it was cut short after ${counted(count, "whole snapshot")}`;
  }

  /** `undefined` for one that cannot be read; `damage` then says why. `index` counts the frames from 0. */
  snapshot(frame: Frame, index: number, parse: (json: unknown) => Snapshot = parseSnapshot): Snapshot | undefined {
    try {
      return parse(JSON.parse(this.inflate(frame).toString()));
    } catch (error) {
      const garbled = codeOf(error) !== undefined || error instanceof SyntaxError;
      this.damage = `snapshot ${index + 1} ${garbled ? "is damaged" : `cannot be played: ${messageOf(error)}`}`;
      return undefined;
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private bytes(offset: number, length: number): Buffer {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(this.descriptor, buffer, 0, length, offset));
  }

  private inflate({ key, offset, length }: Frame): Buffer {
    if (key && this.lastKey?.frame !== key)
      this.lastKey = { frame: key, dictionary: format.dictionaryOf(this.inflate(key)) };
    const dictionary = key && this.lastKey?.dictionary;
    return inflateSync(this.bytes(offset, length), { dictionary, maxOutputLength: format.MAX_SNAPSHOT_BYTES });
  }

  /** Returns where the frames start. */
  private checkVersion(): number {
    const start = this.bytes(0, 64).toString("latin1");
    if (start === "") throw new Error("it is empty");
    const [line, version, ending] = new RegExp(`^${format.MAGIC}([1-9]\\d*)(\r?\n)`).exec(start) ?? [];
    if (line === undefined) throw new Error("it is no accelens recording, or its start is damaged");
    if (Number(version) > format.RECORDING_VERSION) {
      throw new Error(
        `it has version ${version}, newer than this accelens reads (${format.RECORDING_VERSION}): upgrade accelens`,
      );
    }
    if (ending !== "\n") throw new Error("it was damaged by being copied as text; copy it again as a binary file");
    return line.length;
  }

  private nextKeyFrame(from: number, size: number): number {
    for (let start = from; start < size; start += SEARCH_BYTES) {
      const chunk = this.bytes(start, SEARCH_BYTES + format.FRAME_HEADER_BYTES);
      for (let body = format.FRAME_HEADER_BYTES; body < chunk.length; body++) {
        const at = body - format.FRAME_HEADER_BYTES;
        if (chunk[body] === ZLIB_START && format.decodeHeader(chunk.subarray(at, body))?.key) return start + at;
      }
    }
    return size;
  }
}
