import { closeSync, writeFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { createFile } from "./create-file.ts";
import { dictionaryOf, encodeHeader, FIRST_LINE } from "./format.ts";

const KEY_FRAME_EVERY = 60;

/** Appends snapshots to a file, each handed to the system at once, so that a kill loses none. */
export class RecordingWriter {
  snapshots = 0;
  bytes = 0;
  private readonly descriptor: number;
  private firstAt: number | undefined;
  private dictionary: Buffer | undefined;

  constructor(file: string, overwrite: boolean) {
    this.descriptor = createFile(file, overwrite);
    try {
      this.write(FIRST_LINE);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  add(snapshot: Snapshot): void {
    const json = Buffer.from(JSON.stringify(snapshot));
    const key = this.snapshots % KEY_FRAME_EVERY === 0;
    const body = deflateSync(json, key ? {} : { dictionary: this.dictionary });
    if (key) this.dictionary = dictionaryOf(json);
    this.firstAt ??= snapshot.at;
    const elapsed = Math.round(snapshot.at - this.firstAt);
    this.write(Buffer.concat([encodeHeader({ key, elapsed, length: body.length }), body]));
    this.snapshots++;
  }

  private write(bytes: Buffer): void {
    writeFileSync(this.descriptor, bytes);
    this.bytes += bytes.length;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
