import { Quantities } from "../../access/tools/quantity.ts";
import { type Answer, commandOf, type Tool } from "../../access/tools/query.ts";
import type { Status } from "./parse.ts";
import { type Holder, parseTop, statusFromTop, topRepeats } from "./processes.ts";

const ARGS = ["top", "--interval", "500"];
const DEADLINE_MS = 2000;

/**
 * Warboy's only utilization. `furiosactl top` never exits, so it is ended once it has shown every process.
 * `holders` is `undefined` when `ps` has failed.
 */
export async function askTop(tool: Tool, holders: readonly Holder[] | undefined): Promise<Answer<Status[]>> {
  if (holders?.length === 0) return { value: [] };
  const quantities = new Quantities();
  const enough = (printed: string): boolean => {
    const shown = parseTop(printed, quantities);
    const isShown = (holder: Holder): boolean =>
      shown.some(({ pid, index }) => pid === holder.pid && index === holder.index);
    return topRepeats(printed) || (holders !== undefined && shown.length >= holders.length && holders.every(isShown));
  };
  const { stdout, failure } = await tool.runner.run(tool.file, ARGS, { deadlineMs: DEADLINE_MS, enough });
  // It waits in silence after its headings when a process has ended meanwhile.
  if (failure && !(failure.kind === "hung" && stdout.includes("NPU(%)")))
    return { problem: `${commandOf(tool, ARGS)} ${failure.detail}`, hung: failure.kind === "hung" };
  return { value: statusFromTop(parseTop(stdout, quantities), holders), unknownUnits: quantities.unknownUnits };
}
