import { type Fields, fieldsOf, listOf, textOf, wholeOf } from "../../../common/json-values.ts";
import { faultOf, type Sighting } from "../../access/tools/identity.ts";
import type { Output } from "../../access/tools/output.ts";
import { programOf } from "../../access/tools/processes.ts";
import { type Quantities, splitMemory } from "../../access/tools/quantity.ts";
import type { Table } from "../../access/tools/table.ts";
import type { DeviceProcess } from "../../model/device.ts";

/** How contexts refer to a device. `npu` counts within a group, so it repeats on a host with several. */
export interface Place {
  npu?: number;
  group?: string;
}

/** Its `powerWatts` is the whole card's, which the JSON repeats on every die. */
export interface Die extends Sighting {
  place: Place;
  /** In a table, which has no serial numbers: the device that heads this die's card. */
  firstDie?: string;
}

export interface Context {
  place: Place;
  id?: string;
  process: DeviceProcess;
}

export interface Listing {
  dies: Die[];
  /** `undefined` when the tool did not list them, or not to the end. */
  contexts?: Context[];
}

const GENERATIONS = [2.5, 5, 8, 16, 32, 64];

function generationOf(speed: unknown): number | undefined {
  const transfers = Number(/^([\d.]+) *GT\/s/.exec(textOf(speed) ?? "")?.[1]);
  return GENERATIONS.indexOf(transfers) + 1 || wholeOf(speed, /^gen *(\d)$/i);
}

function placeOf(fields: Fields): Place {
  return { npu: wholeOf(fields.npu), group: textOf(fields.group_id) };
}

function dieOf(fields: Fields, driverVersion: string | undefined, quantities: Quantities): Die[] {
  const index = wholeOf(fields.device, /^(?:\/dev\/)?rbln(\d{1,6})$/);
  if (index === undefined) return [];
  const pci = fieldsOf(fields.pci);
  const memory = fieldsOf(fields.memory);
  const readings = {
    utilization: quantities.ratio(fields.util),
    ...quantities.memory(memory.used, memory.total),
    powerWatts: quantities.watts(fields.card_power),
  };
  const core = quantities.celsius(fields.temperature);
  const silent = core === undefined && readings.utilization === undefined && readings.memoryUsedBytes === undefined;
  const downReason = faultOf("status", fields.status) ?? (silent ? "it gives no readings" : undefined);
  const generation = generationOf(pci.link_speed);
  const width = wholeOf(pci.link_width, /^x?([1-9]\d?)$/);
  const die: Die = {
    vendor: "rebellions",
    device: `rbln${index}`,
    index,
    memoryKind: "dedicated",
    laneSource: "none",
    uuid: textOf(fields.uuid),
    serial: textOf(fields.sid),
    model: textOf(fields.name),
    driverVersion,
    firmwareVersion: textOf(fields.fw_ver),
    pciBusId: textOf(pci.bus_id),
    pciDeviceId: /^(?:0x)?([\da-f]{4})$/i.exec(textOf(pci.dev) ?? "")?.[1],
    numaNode: wholeOf(pci.numa_node),
    up: downReason === undefined,
    downReason,
    counters: {},
    place: placeOf(fields),
    ...readings,
    temperatureCelsius: core === undefined ? undefined : { core },
    performanceState: wholeOf(fields.pstate, /^P(\d\d?)$/),
    pcie: (generation ?? width) ? { generation, width } : undefined,
  };
  return [die];
}

function contextOf(fields: Fields, quantities: Quantities): Context[] {
  const pid = wholeOf(fields.pid);
  // PID 0 marks a context whose process was killed.
  if (!pid) return [];
  const process = {
    pid,
    name: programOf(textOf(fields.process)),
    memoryBytes: quantities.bytes(fields.memalloc),
    utilization: quantities.ratio(fields.util_info),
  };
  return [{ place: placeOf(fields), id: textOf(fields.ctx_id), process }];
}

function fromJson({ KMD_version, devices, contexts }: Fields, quantities: Quantities): Listing | undefined {
  const dies = listOf(devices).flatMap((entry) => dieOf(fieldsOf(entry), textOf(KMD_version), quantities));
  if (!Array.isArray(devices) || (dies.length === 0 && devices.length > 0)) return undefined;
  if (!Array.isArray(contexts)) return { dies };
  return { dies, contexts: contexts.flatMap((entry) => contextOf(fieldsOf(entry), quantities)) };
}

/** Rows are given the keys of the JSON, so that one set of rules reads both. */
function fromTables(tables: readonly Table[], quantities: Quantities): Listing | undefined {
  const devices = tables.find((table) => table.columns.includes("device") && !table.columns.includes("pid"));
  const contexts = tables.find((table) => table.columns.includes("pid") && !table.cutShort);
  if (!devices) return undefined;
  const driverVersion = textOf(/KMD ver\w*: *(\S+)/i.exec(devices.title ?? "")?.[1]);
  let first: Die | undefined;
  const dies = devices.blocks.flat().flatMap((row) => {
    const [used, total] = splitMemory(row.memoryusedtotal ?? row.memory);
    const fields = { temperature: row.temp, card_power: row.power, pstate: row.perf, pci: { bus_id: row.pcibusid } };
    return dieOf({ ...row, ...fields, memory: { used, total } }, driverVersion, quantities).map((die) => {
      // Only the first die of a card has its name printed.
      if (row.name !== "" || !first) first = die;
      return { ...die, model: first.model, firstDie: first.device };
    });
  });
  return {
    dies,
    contexts: contexts?.blocks.flat().flatMap((row) => contextOf({ ...row, ctx_id: row.ctx }, quantities)),
  };
}

/** Reads what `rbln-smi` or `rbln-stat` prints. */
export function parseListing(output: Output, quantities: Quantities): Listing | undefined {
  if (output.form === "json") return fromJson(fieldsOf(output.json), quantities);
  return output.form === "tables" ? fromTables(output.tables, quantities) : undefined;
}
