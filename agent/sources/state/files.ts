import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { readSmallFile } from "../../access/procfs/files.ts";

export const STATE_FILE = "health.json";
/** Only `check --clear` writes this file, so that it never competes with a running agent for the other. */
const CLEAR_FILE = "cleared.json";

const CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the quota is used up",
  EROFS: "the file system is read-only",
  EACCES: "permission denied",
  EPERM: "permission denied",
  ENOTDIR: "a part of the path is no folder",
  EEXIST: "a part of the path is no folder",
};

export function causeOf(error: unknown): string {
  return CAUSES[codeOf(error) ?? ""] ?? codeOf(error) ?? messageOf(error);
}

/** Processes in two containers can have the same PID, so that would not keep their drafts apart. */
function draftOf(file: string): string {
  return `${file}.${Math.random().toString(36).slice(2)}.tmp`;
}

/** Why `text` could not be written as `file`, if it could not. The file itself is left alone. */
export function obstacleToWriting(file: string, text: string): string | undefined {
  const draft = draftOf(file);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text, { flag: "wx" });
    return undefined;
  } catch (error) {
    return causeOf(error);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

/** A reader sees the old file or the new one, whole, even after a crash. */
export async function writeAtomically(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const draft = draftOf(file);
  const handle = await open(draft, "wx");
  try {
    // Root may write here with a strict umask, and the agent, which runs as another user, has to read it.
    await handle.chmod(0o644);
    await handle.writeFile(text);
    await handle.sync();
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await handle.close();
  }
}

/** Notes that the node was repaired. Every agent and check that uses the folder then drops the faults that it holds. */
export async function writeClearNote(folder: string): Promise<void> {
  const note = { version: 1, id: crypto.randomUUID(), time: new Date().toISOString() };
  try {
    await writeAtomically(join(folder, CLEAR_FILE), `${JSON.stringify(note)}\n`);
  } catch (error) {
    throw new Error(`cannot note the repair in ${folder}: ${causeOf(error)}`, { cause: error });
  }
}

/** The id of the latest note. A damaged note has none, and so clears nothing. */
export function readClearId(folder: string): string | undefined {
  const file = join(folder, CLEAR_FILE);
  // This runs every round, and asking costs far less than a read that fails.
  if (!existsSync(file)) return undefined;
  try {
    const { id }: { id?: unknown } = JSON.parse(readSmallFile(file) ?? "{}");
    return typeof id === "string" ? id : undefined;
  } catch {
    return undefined;
  }
}
