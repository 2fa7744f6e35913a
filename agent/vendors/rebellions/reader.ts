import { identifier } from "../../access/tools/identity.ts";
import { Query, type Tool } from "../../access/tools/query.ts";
import type { ToolReader } from "../../access/tools/vendor-tool.ts";
import type { Device } from "../../model/device.ts";
import { processesOf } from "./contexts.ts";
import { type Die, parseListing } from "./parse.ts";

/** As long as the vendor's own wrapper allows. */
const DEADLINE_MS = 5000;

/** Groups dies, which come by index, into cards. A card's power goes to its lowest live die and to no other. */
function onCards(dies: readonly (Die & { uuid: string })[]): Device[] {
  const cardOf = (die: Die & { uuid: string }): string => {
    const first = dies.find((other) => other.device === die.firstDie) ?? die;
    return die.serial ?? first.serial ?? first.uuid;
  };
  const cards = dies.map(cardOf);
  return dies.map((die, position) => {
    const { place: _place, firstDie: _firstDie, ...device } = die;
    const card = cards[position] ?? die.uuid;
    const all = dies.filter((_, other) => cards[other] === card);
    const live = all.filter((other) => other.up);
    // A table prints the card's power on its first die only, even when that die is down.
    const watts = [...live, ...all].find((other) => other.powerWatts !== undefined)?.powerWatts;
    return { ...device, card, powerWatts: die === live[0] ? watts : undefined };
  });
}

/** One run of the tool gives everything. */
export function rebellionsReader(tool: Tool, sysRoot: string): ToolReader {
  const query = new Query(tool, { forms: [["--json"], ["-j"], []], deadlineMs: DEADLINE_MS, parse: parseListing });
  const identify = identifier();
  return async () => {
    const answer = await query.ask();
    const reading = { at: tool.clock.now(), answers: [answer] };
    const listing = answer.value;
    if (!listing) return { ...reading, devices: [] };
    const dies = identify(listing.dies);
    for (const die of dies) if (die.up) die.processes = await processesOf(die, listing, sysRoot);
    return { ...reading, devices: onCards(dies) };
  };
}
