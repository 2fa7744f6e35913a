import type { Setting } from "../../../common/settings/setting.ts";
import type { Device } from "../../model/device.ts";
import type { SourceGroup } from "../../model/source.ts";
import type { Answer, Tool } from "./query.ts";

/** One reading of all of a vendor's devices. */
export interface Reading {
  devices: Device[];
  /** `Clock.now()` at the oldest of its readings. */
  at: number;
  /** Every answer behind it, for their problems and unknown units. */
  answers: Answer<unknown>[];
}

export type Reader = () => Promise<Reading>;

/** A vendor whose devices are read through a command. */
export interface ToolVendor {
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
  load(): Promise<(tool: Tool, sysRoot: string) => Reader>;
}

export interface ToolGroup extends SourceGroup {
  vendor: ToolVendor;
}

export function toolVendor(vendor: ToolVendor): ToolGroup {
  return {
    vendor,
    settings: [vendor.command],
    create: async (context) => [(await import("./source.ts")).toolSource(vendor, context)],
  };
}
