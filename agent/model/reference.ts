// What `doctor --verify` needs of a vendor: its own tool, read as a person would read it.
import type { Setting } from "../../common/settings/setting.ts";

/** One value as a tool prints it. */
export interface PrintedValue {
  text: string;
  /** In the snapshot's units and words. It is absent where the tool prints something like `N/A`. */
  value?: number | string | boolean;
  /** What one unit of the last printed digit is worth, in the unit of `value`. */
  step?: number;
}

/**
 * One device as a tool prints it, by the paths of a snapshot's device, such as `temperatureCelsius.core`. Processes
 * are under `processes.PID` and partitions under `partitions.ID`, and each of the two lists has a `count`.
 */
export type PrintedDevice = Record<string, PrintedValue | undefined>;

/** Resolves to what the tool printed, and rejects with the reason when it failed. */
export type RunReference = (args: readonly string[]) => Promise<string>;
export type ReferenceReader = (run: RunReference) => Promise<PrintedDevice[]>;

export interface ReferenceTool {
  /** Names the command, in place of the search. */
  command: Setting<string | undefined>;
  /** The first of these that lists a device is used. */
  programs: readonly string[];
  /** Searched after `PATH`. */
  folders: readonly string[];
  /** The reader should share no units or field names with the agent's own, or a mistake would agree with itself. */
  load(): Promise<ReferenceReader>;
}
