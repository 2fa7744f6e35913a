import type { ExtraReading } from "../../agent/model/extras.ts";
import type { Note } from "../../agent/model/snapshot.ts";
import type { Family } from "../catalog/family.ts";

/** Another exporter's metric names, as we serve them. */
export interface Compat {
  families: Family[];
  /** Fields that were asked for and cannot be supplied. */
  notes: Note[];
  /** The readings that the agent has to take for the sake of these families. */
  extras?: ExtraReading[];
}
