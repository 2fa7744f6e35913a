import { textOf } from "../../../common/json-values.ts";
import { identifier } from "../../access/tools/identity.ts";
import { type Answer, Query, type Tool } from "../../access/tools/query.ts";
import { readAttribute } from "../../access/tools/sysfs.ts";
import type { ToolReader } from "../../access/tools/vendor-tool.ts";
import type { Device } from "../../model/device.ts";
import { driverHealth, folderOf } from "./health.ts";
import { type Card, cardAt, parseInfo, parseStatus, parseVersion, type Status } from "./parse.ts";
import { type Holder, parsePs, processesOn } from "./processes.ts";
import { askTop } from "./top.ts";

const JSON_FORM = ["--format", "json"];
const INFO_DEADLINE_MS = 5000;
/** Short enough that what `info` gave is still current when another command hangs. */
const SIDE_DEADLINE_MS = 3000;
const KEEP_MS = { status: 0, ps: 3000, version: 5 * 60_000 };
const RETRY_MS = { failed: 2000, hung: 10_000 };

type Ask<T> = () => Promise<Answer<T>>;

function deviceOf(card: Card & { uuid: string }, status?: Status, holders?: Holder[], fault?: string): Device {
  const { legacy: _legacy, ...own } = card;
  const readings = [own.temperatureCelsius, own.powerWatts, status?.cores, status?.memoryUsedBytes];
  const silent = readings.every((reading) => reading === undefined);
  const downReason = status?.downReason ?? fault ?? (silent ? "it gives no readings" : undefined);
  const processes = holders && processesOn(card.index, holders, status);
  return { ...own, ...status, card: card.uuid, up: downReason === undefined, downReason, processes };
}

/** `info` lists the cards. Each other command adds to them, and when it fails costs only its own readings. */
export function furiosaReader(tool: Tool, sysRoot: string): ToolReader {
  const { clock } = tool;
  const sideForms = (command: string): { forms: string[][]; deadlineMs: number } => ({
    forms: [[command, ...JSON_FORM], [command]],
    deadlineMs: SIDE_DEADLINE_MS,
  });
  const infoForms = [JSON_FORM, ["--format", "full"], ["--full"], []].map((form) => ["info", ...form]);
  const info = new Query(tool, { forms: infoForms, deadlineMs: INFO_DEADLINE_MS, parse: parseInfo });
  const status = new Query(tool, { ...sideForms("status"), parse: parseStatus });
  const ps = new Query(tool, { ...sideForms("ps"), parse: parsePs, secret: true });
  const version = new Query(tool, { forms: [["version"]], deadlineMs: SIDE_DEADLINE_MS, parse: parseVersion });
  const identify = identifier();
  const faultOf = driverHealth(sysRoot, clock);
  const kept = new Map<keyof typeof KEEP_MS, { answer: Answer<unknown>; until: number }>();
  let hungInThisReading = false;

  /** The last answer while it is current. After one command has hung, the rest wait for the next reading. */
  async function paced<T>(name: keyof typeof KEEP_MS, ask: Ask<T>): Promise<Answer<T>> {
    const last = kept.get(name);
    if (last && clock.now() < last.until) return last.answer as Answer<T>;
    if (hungInThisReading) return {};
    const answer = await ask();
    hungInThisReading = answer.hung === true;
    const retryMs = answer.value === undefined ? RETRY_MS[answer.hung ? "hung" : "failed"] : 0;
    kept.set(name, { answer, until: clock.now() + Math.max(KEEP_MS[name], retryMs) });
    return answer;
  }

  /** Older tools have no `version`, so its failure is no fault. */
  async function askVersion(card: Card): Promise<Answer<string>> {
    const answer = card.legacy ? {} : await version.ask();
    return {
      hung: answer.hung,
      value: answer.value ?? textOf(await readAttribute(`${folderOf(card, sysRoot)}/version`)),
    };
  }

  return async () => {
    const listed = await info.ask();
    const at = clock.now();
    const [first] = listed.value ?? [];
    if (!listed.value || !first) {
      // The driver may be a new one when the cards are back.
      kept.clear();
      return { at, devices: [], answers: [listed] };
    }
    hungInThisReading = false;
    const driver = await paced("version", () => askVersion(first));
    const holders = await paced("ps", () => ps.ask());
    const statuses = await paced("status", () => (first.legacy ? askTop(tool, holders.value) : status.ask()));

    const statusByIndex = new Map(statuses.value?.map((one) => [one.index, one]));
    // A card that `info` cannot read may still be in `status`, as dead.
    const dead = [...statusByIndex.values()].filter((one) => one.downReason).map((one) => cardAt(one.index));
    const devices: Device[] = [];
    for (const card of identify([...dead, ...listed.value])) {
      const device = deviceOf(card, statusByIndex.get(card.index), holders.value, await faultOf(card));
      devices.push({ ...device, driverVersion: driver.value });
    }
    return { at, devices, answers: [listed, statuses, holders] };
  };
}
