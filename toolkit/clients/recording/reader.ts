import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { counted } from "../../../common/text/format.ts";
import { FIRST_FRAMES, type Frame, RecordingFile } from "./file.ts";

/** 34 days at one a second, for which the index takes about 200 MB. */
const MAX_FRAMES = 3_000_000;

/** A recording, open for seeking. Only its index is kept in memory; `stream.ts` reads one through without an index. */
export class Recording {
  private readonly frames: Frame[] = [];
  private readonly file: RecordingFile;

  /** Throws one line that names the cause when not one snapshot can be played. */
  constructor(file: string, maxFrames = MAX_FRAMES) {
    this.file = new RecordingFile(file);
    try {
      for (const frame of this.file.frames()) {
        if (this.length === maxFrames) {
          this.file.damage = `it is too long, and only its first ${counted(maxFrames, "snapshot")} play`;
          break;
        }
        this.frames.push(frame);
      }
      const playable = this.frames.some(({ key }, index) => (index < FIRST_FRAMES || !key) && this.snapshot(index));
      if (!playable) throw new Error(this.damage ?? "it holds no snapshot");
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** What is wrong with the file, as far as it has been read. */
  get damage(): string | undefined {
    return this.file.damage;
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
    return frame && this.file.snapshot(frame, index);
  }

  close(): void {
    this.file.close();
  }
}
