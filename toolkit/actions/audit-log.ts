import { appendFile } from "node:fs/promises";
import type { Clock } from "../../common/clock.ts";
import { messageOf } from "../../common/errors.ts";
import type { AuditRecord } from "./action.ts";

const VERSION = 1;

/** Appends each record to a file as one line of JSON. A new file can be read only by its owner. */
export function auditLog(file: string, clock: Clock): (record: AuditRecord) => Promise<void> {
  return async (record) => {
    const time = new Date(clock.wall()).toISOString();
    const line = JSON.stringify({ version: VERSION, time, uid: process.getuid?.(), ...record });
    try {
      await appendFile(file, `${line}\n`, { mode: 0o600, flush: true });
    } catch (error) {
      throw new Error(`the audit log cannot be written: ${messageOf(error)}`);
    }
  };
}
