import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { parseSnapshot } from "../../../agent/model/parse-snapshot.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { counted } from "../../../common/text/format.ts";
import * as format from "./format.ts";

interface Frame {
  elapsed: number;
  /** Where its body starts. */
  offset: number;
  length: number;
  /** `undefined` for a key frame. */
  key: Frame | undefined;
}

/** 34 days at one a second, for which the index takes about 200 MB. */
const MAX_FRAMES = 3_000_000;
const FIRST_FRAMES = 60;
const SEARCH_BYTES = 64 * 1024;
/** The first byte of a zlib stream. */
const ZLIB_START = 0x78;

/** A recording, open for reading. Only its index is kept in memory. */
export class Recording {
  /** What is wrong with the file, as far as it has been read. */
  damage: string | undefined;
  private readonly frames: Frame[] = [];
  private readonly descriptor: number;
  private lastKey: { frame: Frame; dictionary: Buffer } | undefined;

  /** Throws one line that names the cause when not one snapshot can be played. */
  constructor(file: string, maxFrames = MAX_FRAMES) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    this.descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const status = fstatSync(this.descriptor);
      if (!status.isFile()) throw new Error("it is not a regular file");
      this.index(this.checkVersion(), status.size, maxFrames);
      // Past the start only key frames are tried, so that a long file from a newer release is refused soon.
      const playable = this.frames.some(({ key }, index) => (index < FIRST_FRAMES || !key) && this.snapshot(index));
      if (!playable) throw new Error(this.damage ?? "it holds no snapshot");
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get length(): number {
    return this.frames.length;
  }

  /** Milliseconds from the start of the recording. */
  elapsed(index: number): number {
    return this.frames[index]?.elapsed ?? Number.POSITIVE_INFINITY;
  }

  /** The last snapshot at or before that time, or else the first. */
  indexAt(elapsed: number): number {
    let [low, high] = [0, this.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.elapsed(middle) <= elapsed) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** `undefined` for one that cannot be read; `damage` then says why. */
  snapshot(index: number): Snapshot | undefined {
    const frame = this.frames[index];
    try {
      return frame && parseSnapshot(JSON.parse(this.inflate(frame).toString()));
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

  private index(start: number, size: number, maxFrames: number): void {
    let key: Frame | undefined;
    let position = start;
    while (position + format.FRAME_HEADER_BYTES <= size) {
      const header = format.decodeHeader(this.bytes(position, format.FRAME_HEADER_BYTES));
      if (!header || !(header.key || key) || header.elapsed < (this.frames.at(-1)?.elapsed ?? 0)) {
        this.damage ??= `it is damaged at byte ${position}, and snapshots there are left out`;
        position = this.nextKeyFrame(position + 1, size);
        continue;
      }
      const offset = position + format.FRAME_HEADER_BYTES;
      if (offset + header.length > size) break;
      if (this.length === maxFrames) {
        this.damage = `it is too long, and only its first ${counted(maxFrames, "snapshot")} play`;
        return;
      }
      const frame: Frame = {
        elapsed: header.elapsed,
        offset,
        length: header.length,
        key: header.key ? undefined : key,
      };
      if (header.key) key = frame;
      this.frames.push(frame);
      position = offset + header.length;
    }
    if (position < size) this.damage ??= `it was cut short after ${counted(this.length, "whole snapshot")}`;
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
