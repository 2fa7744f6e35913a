import { type Fields, fieldsOf, listOf, textOf, wholeOf } from "../../../common/json-values.ts";
import { faultOf, type Sighting } from "../../access/tools/identity.ts";
import type { Output } from "../../access/tools/output.ts";
import { type Quantities, splitMemory } from "../../access/tools/quantity.ts";
import type { Table, ToolTableRow } from "../../access/tools/table.ts";
import type { DeviceReadings } from "../../model/device.ts";

export interface Card extends Sighting {
  /** It was listed by `furiosactl`, which has `top` in place of `status`. */
  legacy?: boolean;
}

export interface Status extends Pick<DeviceReadings, "utilization" | "cores" | "memoryUsedBytes" | "memoryTotalBytes"> {
  index: number;
  downReason?: string;
}

const NAME = /^npu(\d{1,6})$/;
const STATUS_COLUMNS = ["coreutilization", "memory", "liveness"];

/**
 * The entries of a JSON list, or the rows of a table under the keys of the JSON, so that one set of rules reads both.
 * `undefined` when there are entries and none can be read.
 */
export function entriesOf<T>(
  output: Output,
  fromTable: (table: Table) => Fields[] | undefined,
  read: (fields: Fields) => T[],
): T[] | undefined {
  const table = output.form === "tables" ? output.tables[0] : undefined;
  const entries = output.form === "json" ? output.json : table && fromTable(table);
  if (!Array.isArray(entries)) return undefined;
  const values = entries.flatMap((entry) => read(fieldsOf(entry)));
  return values.length > 0 || entries.length === 0 ? values : undefined;
}

export function cardAt(index: number): Card {
  const kind = { vendor: "furiosa", memoryKind: "dedicated", laneSource: "none" } as const;
  return { ...kind, device: `npu${index}`, index, up: true, counters: {} };
}

function infoFields(row: ToolTableRow): Fields {
  return {
    arch: row.arch,
    product_name: row.name,
    dev_name: row.device ?? row.npu,
    device_uuid: row.uuid,
    device_sn: row.sn,
    firmware: row.firmware,
    pci_bdf: row.pcibdf,
    temperature: row.temp ?? row.temperature,
    power: row.power,
    power_limit: row.powerlimit,
    core_clock: row.coreclock ?? row.clock,
  };
}

function cardOf(fields: Fields, quantities: Quantities): Card[] {
  const index = wholeOf(fields.dev_name, NAME);
  if (index === undefined) return [];
  // Versions differ in letter case, and a label should not change with an upgrade.
  const architecture = textOf(fields.arch ?? fields.product_name)
    ?.toLowerCase()
    .replace(/^furiosaai /, "");
  const celsius = quantities.celsius(fields.temperature);
  const hertz = quantities.hertz(fields.core_clock ?? fields.clock);
  const card: Card = {
    ...cardAt(index),
    architecture,
    model: architecture === "warboy" ? "Warboy" : architecture?.toUpperCase(),
    uuid: textOf(fields.device_uuid),
    serial: textOf(fields.device_sn),
    pciBusId: textOf(fields.pci_bdf),
    firmwareVersion: textOf(fields.firmware),
    temperatureCelsius: celsius === undefined ? undefined : { core: celsius },
    powerWatts: quantities.watts(fields.power),
    powerLimitWatts: quantities.watts(fields.power_limit) || undefined,
    clockHertz: hertz === undefined ? undefined : { core: hertz },
    legacy: fields.arch === undefined && fields.product_name !== undefined,
  };
  return [card];
}

/** Reads `furiosa-smi info` and `furiosactl info`. */
export function parseInfo(output: Output, quantities: Quantities): Card[] | undefined {
  return entriesOf(
    output,
    (table) => table.blocks.flat().map(infoFields),
    (fields) => cardOf(fields, quantities),
  );
}

/** A device takes a block of lines: one for each core, with its other cells somewhere in the middle. */
function statusFields(lines: readonly ToolTableRow[]): Fields {
  const column = (name: string): string => lines.map((line) => line[name] ?? "").join(" ");
  const [used_size, total_size] = splitMemory(column("memory").replace(/ +/g, " "));
  const cores = [...column("coreutilization").matchAll(/Core (\d+): *([^\s,]+)/gi)];
  return {
    device: column("device"),
    liveness: column("liveness"),
    memory: { used_size, total_size },
    // A dash is a core that no process has opened, for which the JSON gives 0.
    pe_utilizations: cores.map(([, pe_core, figure]) => ({ pe_core, pe_utilization: figure === "-" ? 0 : figure })),
  };
}

/** The mean over a device's cores. One over only some of them would be a wrong figure. */
export function utilizationOf(cores: readonly [number, number | undefined][]): Pick<Status, "cores" | "utilization"> {
  const read = cores.filter((core): core is [number, number] => core[1] !== undefined);
  if (read.length === 0) return {};
  const total = read.reduce((sum, [, ratio]) => sum + ratio, 0);
  return { cores: Object.fromEntries(read), utilization: read.length < cores.length ? undefined : total / read.length };
}

function statusOf(fields: Fields, quantities: Quantities): Status[] {
  const index = wholeOf(fields.device, NAME);
  if (index === undefined) return [];
  const memory = fieldsOf(fieldsOf(fields.memory).DRAM ?? fields.memory);
  const cores = listOf(fields.pe_utilizations)
    .map(fieldsOf)
    .map((core): [number, number | undefined] => {
      const number = wholeOf(core.pe_core, /^(\d\d?)$/);
      return number === undefined ? [-1, undefined] : [number, quantities.ratio(core.pe_utilization)];
    });
  const downReason = faultOf("liveness", fields.liveness);
  return [{ index, downReason, ...quantities.memory(memory.used_size, memory.total_size), ...utilizationOf(cores) }];
}

/** Reads `furiosa-smi status`. */
export function parseStatus(output: Output, quantities: Quantities): Status[] | undefined {
  return entriesOf(
    output,
    // A block that was cut short lacks some of its cores.
    ({ columns, blocks, cutShort }) =>
      columns.some((column) => STATUS_COLUMNS.includes(column))
        ? (cutShort ? blocks.slice(0, -1) : blocks).map(statusFields)
        : undefined,
    (fields) => statusOf(fields, quantities),
  );
}

/** The driver's version, from `furiosa-smi version`. */
export function parseVersion(output: Output): string | undefined {
  return output.form === "text" ? textOf(/driver:?\s+v?(\d.*)/i.exec(output.text)?.[1]) : undefined;
}
