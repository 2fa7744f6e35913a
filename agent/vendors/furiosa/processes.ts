import { type Fields, textOf, wholeOf } from "../../../common/json-values.ts";
import type { Output } from "../../access/tools/output.ts";
import { byProcess, programOf } from "../../access/tools/processes.ts";
import type { Quantities } from "../../access/tools/quantity.ts";
import type { DeviceProcess } from "../../model/device.ts";
import { entriesOf, type Status, utilizationOf } from "./parse.ts";

/** A process, and the cores that it has opened on one device. */
export interface Holder {
  pid: number;
  name?: string;
  index: number;
  /** The first and the last; all of them when left out. */
  cores?: [number, number];
}

/** `npu0:[0, 7]`, `npu0:[3]`, `npu0pe0-3`, `npu0pe1` or `npu0`. */
const CORES = /npu(\d{1,6})(?:(?::\[|pe)(\d\d?)(?:(?:, ?|-)(\d\d?))?)?/g;
/** Time, PID, cores and busy time. The command line that follows is not read. */
const TOP_LINE = /^\d{4}-\S+ +(\d+) +(npu\S+) +(\S+) /;
const WARBOY_CORES = [0, 1];

function holdersOf(pidText: unknown, devices: unknown, name?: string): Holder[] {
  const pid = wholeOf(pidText);
  if (!pid || typeof devices !== "string") return [];
  return [...devices.matchAll(CORES)].map(([, index, first, last = first]) => ({
    pid,
    name,
    index: Number(index),
    cores: first === undefined ? undefined : [Number(first), Number(last)],
  }));
}

function holds({ cores }: Holder, core: number): boolean {
  return !cores || (core >= cores[0] && core <= cores[1]);
}

/** Reads `furiosa-smi ps` and `furiosactl ps`. */
export function parsePs(output: Output): Holder[] | undefined {
  // Some tools draw no table when it would be empty.
  if (output.form === "text")
    return /^(?:no (?:running )?process(?:es)?(?: found)?\.?)?$/i.test(output.text) ? [] : undefined;
  return entriesOf(
    output,
    (table) =>
      table.columns.includes("pid") && !table.cutShort
        ? table.blocks.flat().filter((row) => textOf(row.pid))
        : undefined,
    (fields: Fields) =>
      holdersOf(fields.pid, fields.dev_name ?? fields.npucore ?? fields.npu, programOf(fields.cmdline ?? fields.cmd)),
  );
}

/** The latest busy time of each process and group of cores in `furiosactl top`. A last line may be unfinished. */
export function parseTop(text: string, quantities: Quantities): (Holder & { busy?: number })[] {
  const latest = new Map<string, (Holder & { busy?: number })[]>();
  for (const line of text.split("\n")) {
    const [, pid, cores, busy] = TOP_LINE.exec(line) ?? [];
    latest.set(
      `${pid} ${cores}`,
      holdersOf(pid, cores).map((holder) => ({ ...holder, busy: quantities.ratio(busy) })),
    );
  }
  return [...latest.values()].flat();
}

/** Whether `top` has come round to a process for the second time, and so has shown them all. */
export function topRepeats(text: string): boolean {
  const keys = text.split("\n").flatMap((line) => TOP_LINE.exec(line)?.slice(1, 3).join() ?? []);
  return new Set(keys).size < keys.length;
}

/** The utilization of each Warboy that `top` shows. A core is idle when neither it nor `ps` has a process there. */
export function statusFromTop(
  lines: readonly (Holder & { busy?: number })[],
  holders: readonly Holder[] = [],
): Status[] {
  return [...new Set(lines.map((line) => line.index))].map((index) => {
    const cores = WARBOY_CORES.map((core): [number, number | undefined] => {
      const isOnCore = (one: Holder): boolean => one.index === index && holds(one, core);
      const line = lines.findLast(isOnCore);
      return [core, line || holders.some(isOnCore) ? line?.busy : 0];
    });
    return { index, ...utilizationOf(cores) };
  });
}

/** A core belongs to the process that opened it, so its activity is that process's part of the device. */
export function processesOn(index: number, holders: readonly Holder[], status: Status | undefined): DeviceProcess[] {
  const own = holders.filter((holder) => holder.index === index);
  const cores = status?.utilization === undefined ? [] : Object.entries(status.cores ?? {});
  const users = cores.map(([core]) => own.filter((holder) => holds(holder, Number(core))).length);
  return byProcess(
    own.map((holder) => {
      const held = cores.flatMap(([core, ratio], place) =>
        holds(holder, Number(core)) ? [{ ratio, shared: users[place] !== 1 }] : [],
      );
      const measured = held.length > 0 && !held.some((core) => core.shared);
      const utilization = measured ? held.reduce((sum, core) => sum + core.ratio, 0) / cores.length : undefined;
      return { pid: holder.pid, name: holder.name, utilization };
    }),
  );
}
