import type { Setting } from "../../../common/settings/setting.ts";
import type { Device } from "../../model/device.ts";
import type { Answer, Tool } from "./query.ts";

/** One reading of all of a vendor's devices. */
export interface ToolReading {
  devices: Device[];
  /** `Clock.now()` at the oldest of its readings. */
  at: number;
  /** Every answer behind it, for their problems and unknown units. */
  answers: Answer<unknown>[];
}

export type ToolReader = () => Promise<ToolReading>;

/** The command through which a vendor's devices are read. */
export interface VendorTool {
  /** The source's name. */
  name: string;
  /** Names the command, in place of the search. */
  command: Setting<string | undefined>;
  /** The first of these that lists a device is used. */
  programs: readonly string[];
  /** Searched after `PATH`. */
  folders: readonly string[];
  /** How to get the command. */
  install: string;
  /** Imported only once a command is found, so a machine without one loads no parser. */
  load(): Promise<(tool: Tool, sysRoot: string) => ToolReader>;
}
