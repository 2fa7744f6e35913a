import { basename, relative } from "node:path";
import { findProgram } from "../../../agent/access/tools/find.ts";
import type { ToolGroup } from "../../../agent/access/tools/group.ts";
import { ToolRunner } from "../../../agent/access/tools/runner.ts";
import { tapAttributes } from "../../../agent/access/tools/sysfs.ts";
import type { VendorTool } from "../../../agent/access/tools/vendor-tool.ts";
import type { Device } from "../../../agent/model/device.ts";
import { sysRoot } from "../../../agent/model/settings.ts";
import type { SourceGroup } from "../../../agent/model/source.ts";
import { SOURCE_GROUPS } from "../../../agent/source-groups.ts";
import { systemClock } from "../../../common/clock.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import type { ToolCapture } from "./format.ts";

export const VENDOR_TOOLS: readonly VendorTool[] = SOURCE_GROUPS.filter(
  (group: SourceGroup): group is ToolGroup => "tool" in group,
).map(({ tool }) => tool);

interface Recorded {
  capture: ToolCapture;
  devices: Device[];
}

async function record(tool: VendorTool, file: string, sys: string): Promise<Recorded> {
  const capture: ToolCapture = { source: tool.name, program: basename(file), runs: [], attributes: {} };
  const runner = new ToolRunner();
  const run: ToolRunner["run"] = async (command, args, options) => {
    const start = performance.now();
    const result = await runner.run(command, args, options);
    const tookMs = Math.round(performance.now() - start);
    const [stdout = [], stderr = []] = [result.stdout, result.stderr].map((text) => (text ? text.split("\n") : []));
    capture.runs.push({ args, stdout, stderr, failure: result.failure, tookMs });
    return result;
  };
  tapAttributes((path, text) => {
    capture.attributes[relative(sys, path)] = text;
  });
  try {
    const read = (await tool.load())({ file, runner: { run }, clock: systemClock }, sys);
    return { capture, devices: (await read()).devices };
  } finally {
    tapAttributes(undefined);
    await runner.close();
  }
}

/** One reading through each vendor's commands, up to the first that lists a device. */
export async function captureTools(setting: Settings): Promise<Recorded[]> {
  const all: Recorded[] = [];
  for (const tool of VENDOR_TOOLS) {
    const named = setting(tool.command);
    for (const program of named === undefined ? tool.programs : [named]) {
      const file = findProgram(program, tool.folders);
      const recorded = file && (await record(tool, file, setting(sysRoot)));
      if (recorded) all.push(recorded);
      if (recorded && recorded.devices.length > 0) break;
    }
  }
  return all;
}
