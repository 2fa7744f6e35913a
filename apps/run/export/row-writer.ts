import { closeSync, writeFileSync } from "node:fs";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { createFile } from "../../../toolkit/clients/recording/create-file.ts";
import { RowEncoder } from "./encoder.ts";
import type { RowChoice } from "./settings.ts";

/** Appends the rows of snapshots to a file, each handed to the system at once, so that a kill loses none. */
export class RowWriter {
  snapshots = 0;
  bytes = 0;
  private readonly descriptor: number;
  private readonly encoder: RowEncoder;
  private firstAt: number | undefined;

  constructor(file: string, overwrite: boolean, choice: RowChoice) {
    this.encoder = new RowEncoder(choice);
    this.descriptor = createFile(file, overwrite);
  }

  add(snapshot: Snapshot): void {
    this.firstAt ??= snapshot.at;
    const header = this.snapshots === 0 ? this.encoder.header : "";
    const bytes = Buffer.from(header + this.encoder.linesOf(snapshot, Math.round(snapshot.at - this.firstAt) / 1000));
    writeFileSync(this.descriptor, bytes);
    this.bytes += bytes.length;
    this.snapshots++;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
