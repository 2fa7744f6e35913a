// Checks a snapshot that came from another agent or a file. It loads zod, so the agent itself never imports it.
import * as z from "zod/mini";
import { type Snapshot, snapshotHistorySchema, snapshotSchema } from "./schemas/snapshot.ts";
import { SNAPSHOT_VERSION } from "./schemas/words.ts";

function parsed<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const version = z.looseObject({ version: z.number() }).safeParse(value).data?.version;
  if (version !== undefined && version > SNAPSHOT_VERSION) {
    throw new Error(
      `it has snapshot version ${version}, newer than this accelens reads (${SNAPSHOT_VERSION}): upgrade accelens`,
    );
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Error(
    `it is no accelens snapshot: ${result.error.issues[0]?.path.join(".") || "the whole"} is missing or wrong`,
  );
}

/** Takes parsed JSON, and keeps fields that it does not know. Throws one line that names what is wrong. */
export function parseSnapshot(value: unknown): Snapshot {
  return parsed(snapshotSchema, value);
}

export function parseHistory(value: unknown): Snapshot[] {
  return parsed(snapshotHistorySchema, value).snapshots;
}
