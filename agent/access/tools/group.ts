import type { SourceGroup } from "../../model/source.ts";
import type { VendorTool } from "./vendor-tool.ts";

export interface ToolGroup extends SourceGroup {
  /** Lets `doctor --capture` run the same commands as the source. */
  tool: VendorTool;
}

/** The source of a vendor that is read through a command. It does the search, the deadlines and the states. */
export function toolGroup(tool: VendorTool): ToolGroup {
  return {
    tool,
    settings: [tool.command],
    create: async (context) => [(await import("./source.ts")).toolSource(tool, context)],
  };
}
