import * as z from "zod/mini";
import { parseSnapshot } from "../../../agent/model/parse-snapshot.ts";
import { SNAPSHOT_VERSION } from "../../../agent/model/schemas/words.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { counted } from "../../../common/text/format.ts";
import { FIRST_FRAMES, RecordingFile } from "./file.ts";
import type { RunResult } from "./run-result.ts";

const runResultSchema = z.object({
  program: z.optional(z.string()),
  exitCode: z.number(),
  durationSeconds: z.number(),
  energyJoules: z.optional(z.number()),
  peakMemoryBytes: z.optional(z.number()),
});

export interface RecordedSnapshot {
  snapshot: Snapshot;
  /** From the start of the file, by a clock that never jumps. */
  elapsedSeconds: number;
  /** The agent started anew since the snapshot before, and so did its clock and counters. */
  restarted: boolean;
}

/**
 * Checking a snapshot's schema costs three times as much as decoding it. So only key frames are checked in full: the
 * frames between them come from the same writer, and zlib's checksum shows that they are as it wrote them.
 */
function parseDependent(json: unknown): Snapshot {
  const snapshot = json as Snapshot | null;
  return snapshot?.version === SNAPSHOT_VERSION && Array.isArray(snapshot.devices) ? snapshot : parseSnapshot(json);
}

/** Reads a recording once from start to end, in memory that does not depend on its length. */
export class RecordingStream {
  /** What was wrong with the file. It is known once all snapshots have been read. */
  damage: string | undefined;
  /** Set at the end of a recording that `run` finished. */
  run: RunResult | undefined;
  private readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** Throws one line that names the file and the cause when not one snapshot can be read. */
  *snapshots(): Generator<RecordedSnapshot> {
    const file = this.open();
    try {
      let previous: { part: number; at: number } | undefined;
      let index = -1;
      let unreadable = 0;
      let lastKeyPassed = false;
      for (const frame of file.frames()) {
        index++;
        const isWorthTrying = previous !== undefined || index < FIRST_FRAMES || !frame.key;
        const parse: typeof parseSnapshot = frame.key && lastKeyPassed ? parseDependent : parseSnapshot;
        const snapshot = isWorthTrying ? file.snapshot(frame, index, parse) : undefined;
        if (!frame.key) lastKeyPassed = snapshot !== undefined;
        if (!snapshot) {
          unreadable++;
          continue;
        }
        this.run = "run" in snapshot ? runResultSchema.safeParse(snapshot.run).data : undefined;
        if (this.run && snapshot.at === previous?.at) continue;
        const restarted = previous !== undefined && (frame.part !== previous.part || snapshot.at < previous.at);
        previous = { part: frame.part, at: snapshot.at };
        yield { snapshot, elapsedSeconds: frame.elapsed / 1000, restarted };
      }
      if (!previous) throw new Error(`cannot read ${this.path}: ${file.damage ?? "it holds no snapshot"}`);
      this.damage = unreadable > 1 ? `${file.damage}, and ${counted(unreadable - 1, "other")} too` : file.damage;
    } finally {
      file.close();
    }
  }

  private open(): RecordingFile {
    try {
      return new RecordingFile(this.path);
    } catch (error) {
      const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
      throw new Error(`cannot read ${this.path}: ${cause}`);
    }
  }
}
