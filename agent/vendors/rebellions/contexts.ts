import { wholeOf } from "../../../common/json-values.ts";
import { byProcess } from "../../access/tools/processes.ts";
import { readAttribute } from "../../access/tools/sysfs.ts";
import type { DeviceProcess } from "../../model/device.ts";
import type { Context, Die, Listing, Place } from "./parse.ts";

function mayBeAt(context: Place, die: Place): boolean {
  const agree = (a: unknown, b: unknown): boolean => a === undefined || b === undefined || a === b;
  return agree(context.npu, die.npu) && agree(context.group, die.group);
}

/** The driver's list says which contexts a device has. Their sizes come from the tool, which gives them with units. */
export function parseContextInfo(text: string, candidates: readonly Context[]): DeviceProcess[] {
  return text.split("\n").flatMap((line) => {
    const [pidText, id] = line.split(",", 2).map((cell) => cell.trim());
    const pid = wholeOf(pidText);
    if (!pid) return [];
    const own = candidates.filter((context) => context.process.pid === pid);
    const [match, rival] = own.filter((context) => context.id === id);
    return match && !rival ? match.process : { pid, name: own[0]?.process.name };
  });
}

/** A die's processes, or `undefined` when a context could as well be on another die and the driver does not say. */
export async function processesOf(die: Die, listing: Listing, sysRoot: string): Promise<DeviceProcess[] | undefined> {
  const candidates = listing.contexts?.filter((context) => mayBeAt(context.place, die.place));
  const others = listing.dies.filter((other) => other.index !== die.index);
  if (candidates?.every((context) => !others.some((other) => mayBeAt(context.place, other.place))))
    return byProcess(candidates.map((context) => context.process));
  const info = await readAttribute(`${sysRoot}/class/rebellions/${die.device}/ctx_info`);
  return info === undefined ? undefined : byProcess(parseContextInfo(info, candidates ?? []));
}
