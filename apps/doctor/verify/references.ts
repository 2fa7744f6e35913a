// Finds and runs each vendor's own tool.
import { basename } from "node:path";
import { findProgram } from "../../../agent/access/tools/find.ts";
import { ToolRunner } from "../../../agent/access/tools/runner.ts";
import type { PrintedDevice, ReferenceTool } from "../../../agent/model/reference.ts";
import { messageOf } from "../../../common/errors.ts";
import type { Settings } from "../../../common/settings/setting.ts";

/** Without persistence mode, nvidia-smi takes a few seconds for each GPU. */
const DEADLINE_MS = 45_000;
const LONGEST_QUOTE = 200;

export type Listing =
  { state: "read"; tool: string; devices: PrintedDevice[] } | { state: "failed" | "absent"; problem: string };

async function list(reference: ReferenceTool, file: string): Promise<Listing> {
  const tool = basename(file);
  const runner = new ToolRunner();
  async function run(args: readonly string[]): Promise<string> {
    const { stdout, stderr, failure } = await runner.run(file, args, { deadlineMs: DEADLINE_MS });
    if (!failure) return stdout;
    const [firstLine = ""] = (stderr.trim() || stdout.trim()).split("\n", 1);
    throw new Error(failure.detail + (firstLine && `: ${firstLine.slice(0, LONGEST_QUOTE)}`));
  }
  try {
    const read = await reference.load();
    return { state: "read", tool, devices: await read(run) };
  } catch (error) {
    const [cause] = messageOf(error).split("\n", 1);
    return { state: "failed", problem: `${tool} could not be read: ${cause}` };
  } finally {
    await runner.close();
  }
}

/** One reading through the first of a vendor's programs that lists a device. */
export async function readReference(reference: ReferenceTool, setting: Settings): Promise<Listing> {
  const named = setting(reference.command);
  const programs = named === undefined ? reference.programs : [named];
  let first: Listing | undefined;
  for (const file of programs.flatMap((program) => findProgram(program, reference.folders) ?? [])) {
    const listing = await list(reference, file);
    if (listing.state === "read" && listing.devices.length > 0) return listing;
    first ??= listing;
  }
  return (
    first ?? {
      state: "absent",
      problem: `${programs.join(" or ")} was not found; --${reference.command.flag} names it`,
    }
  );
}
