import { existsSync, readFileSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../../common/errors.ts";
import { readSmallFile } from "../../access/procfs/files.ts";
import type { NodeState } from "../../model/node-state.ts";
import type { Note } from "../../model/snapshot.ts";
import type { Source, SourceResult } from "../../model/source.ts";
import { causeOf, obstacleToWriting, readClearId, STATE_FILE, writeAtomically } from "./files.ts";
import { parseState } from "./format.ts";

const MAX_STATE_MIB = 4;
/** Every so many samples a failed write is tried again, and a file that someone replaced or removed is put back. */
const SAMPLES_BETWEEN_REPAIRS = 10;

/** The stored state, in words why the file cannot be used, or `undefined` when there is none. */
function load(file: string): NodeState | string | undefined {
  try {
    const status = statSync(file);
    if (!status.isFile()) return "it is no plain file";
    if (status.size > MAX_STATE_MIB * 2 ** 20) return `it is larger than ${MAX_STATE_MIB} MiB`;
    return parseState(readFileSync(file, "utf8"));
  } catch (error) {
    // A folder that may not be entered can hold faults, so it must not pass for an empty one.
    return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR" ? undefined : causeOf(error);
  }
}

function versionOf(file: string): string | undefined {
  try {
    const { ino, mtimeMs } = statSync(file);
    return `${ino} ${mtimeMs}`;
  } catch {
    return undefined;
  }
}

/** Reports what is stored, the boot id and the latest `check --clear`, and stores what the pipeline hands it. */
export function stateSource(folder: string, procRoot: string): Source {
  const file = join(folder, STATE_FILE);
  const bootIdFile = join(procRoot, "sys/kernel/random/boot_id");
  const loaded = load(file);
  const stored = typeof loaded === "string" ? undefined : loaded;
  const damage: Note | undefined =
    typeof loaded === "string"
      ? {
          detail: `${file} cannot be used (${loaded}), so the faults stored in it are not known`,
          fix: `It is kept, as ${STATE_FILE}.damaged-* once a new one is written. Restart the agent to end this notice.`,
        }
      : undefined;
  let holdsDamagedFile = damage !== undefined;
  let writtenText = stored && `${JSON.stringify(stored)}\n`;
  let writtenVersion = versionOf(file);
  let wantedText: string | undefined;
  let writing: Promise<void> | undefined;
  let writeFailure: string | undefined;
  let samples = 0;

  async function writeUntilCurrent(): Promise<void> {
    try {
      while (wantedText !== undefined && wantedText !== writtenText) {
        const text = wantedText;
        if (holdsDamagedFile && existsSync(file)) await rename(file, `${file}.damaged-${Date.now()}`);
        holdsDamagedFile = false;
        await writeAtomically(file, text);
        writtenText = text;
        writtenVersion = versionOf(file);
      }
      writeFailure = undefined;
    } catch (error) {
      writeFailure = causeOf(error);
    }
  }

  /** Writes run beside the rounds, one at a time, so that a slow disk holds up nothing else. */
  function write(): Promise<void> {
    writing ??= writeUntilCurrent().finally(() => {
      writing = undefined;
    });
    return writing;
  }

  function repair(): void {
    if (writing || wantedText === undefined) return;
    if (versionOf(file) !== writtenVersion) writtenText = undefined;
    void write();
  }

  function condition(bootId: string | undefined): Pick<SourceResult, "state" | "detail" | "fix"> {
    if (writeFailure) {
      const detail = `cannot write to ${folder} (${writeFailure}), so a restart would forget new faults`;
      return {
        state: "degraded",
        detail: damage ? `${damage.detail}; ${detail}` : detail,
        fix: "Give the agent a folder that it can write to, with --state-dir. It keeps trying.",
      };
    }
    if (damage) return { state: "degraded", ...damage };
    if (bootId) return { state: "ok", detail: file };
    const detail = `cannot read ${bootIdFile}, so a reboot will not end the stored faults`;
    return { state: "degraded", detail, fix: "Point --proc-root at the host's /proc." };
  }

  return {
    name: "state",
    phase: "hardware",
    sample() {
      if (++samples % SAMPLES_BETWEEN_REPAIRS === 0) repair();
      const bootId = readSmallFile(bootIdFile)?.trim() || undefined;
      return { ...condition(bootId), facts: { state: [{ stored, bootId, clearId: readClearId(folder) }] } };
    },
    keep(state) {
      const isFirst = wantedText === undefined;
      wantedText = `${JSON.stringify(state)}\n`;
      // The folder is tried at once, since `check` would end before it learns how a write has gone.
      if (isFirst) writeFailure = obstacleToWriting(file, wantedText);
      if (isFirst && writeFailure) writtenText = undefined;
      void write();
    },
    close: write,
  };
}
