import type { Note } from "../../agent/model/snapshot.ts";
import type { Setting, Settings } from "../../agent/settings/setting.ts";
import type { Family } from "../catalog/family.ts";

export const compatSettings: readonly Setting<unknown>[] = [];

export interface Compat {
  families: Family[];
  /** Fields that were asked for and cannot be supplied. */
  notes: Note[];
}

export async function loadCompat(_setting: Settings): Promise<Compat> {
  return { families: [], notes: [] };
}
