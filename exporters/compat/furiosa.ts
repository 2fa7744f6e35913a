import type { Device } from "../../agent/model/device.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Family, Scope } from "../catalog/family.ts";
import type { Compat } from "./compat.ts";
import { HOLDER_LABELS, holderLabels } from "./holders.ts";
import { type ForeignName, type ForeignValue, helpOf, inUnit, type Unit } from "./units.ts";

/** A card, or one of its cores. */
interface Part {
  device: Device;
  core?: string;
}

/** A dead card reports no cores, and its series must keep their labels. */
const CORE_COUNTS: Record<string, number> = { rngd: 8, warboy: 2 };

function cardsOf(snapshot: Snapshot): Device[] {
  return snapshot.devices.filter((device) => device.vendor === "furiosa");
}

function coresOf(device: Device): string[] {
  const count = CORE_COUNTS[device.architecture?.toLowerCase() ?? ""];
  return count ? Array.from({ length: count }, (_, core) => String(core)) : Object.keys(device.cores ?? {});
}

function coreRange(device: Device): string | undefined {
  const cores = coresOf(device);
  return cores.length > 1 ? `${cores[0]}-${cores.at(-1)}` : cores[0];
}

/** A part of a card is allocated as a range of cores, such as `0-3`. */
function holdsCore(partition: string, core: string | undefined): boolean {
  const [, first, last = first] = /(\d{1,9})(?:-(\d{1,9}))?$/.exec(partition) ?? [];
  return Number(core) >= Number(first) && Number(core) <= Number(last);
}

/** The tool prints `2026.3.0, 2d3f72a` where the exporter writes `2026.3.0+2d3f72a`. */
function versionLabel(version: string | undefined): string | undefined {
  return version?.replace(/, */, "+");
}

function scopeOf(partsOf: (device: Device) => Part[]): Scope<Part> {
  const own = ["arch", "core", "device", "uuid", "pci_bus_id", "firmware_version", "driver_version", "hostname"];
  return {
    labels: [...own, ...HOLDER_LABELS],
    items: (snapshot) => cardsOf(snapshot).flatMap(partsOf),
    values: ({ device, core }, snapshot) => [
      device.architecture?.toLowerCase(),
      core ?? coreRange(device),
      device.device,
      device.uuid,
      device.pciBusId,
      versionLabel(device.firmwareVersion),
      versionLabel(device.driverVersion),
      snapshot.host.hostname,
      ...holderLabels(snapshot, device, (partition) => partition === undefined || holdsCore(partition, core)),
    ],
  };
}

const cards = scopeOf((device) => [{ device }]);
const cores = scopeOf((device) => coresOf(device).map((core) => ({ device, core })));

type FuriosaMetricRow = [
  name: string,
  scope: Scope<Part>,
  unit: Unit,
  ours: string,
  read: (part: Part) => ForeignValue,
  label?: string,
];

// biome-ignore format: a table
const ROWS: FuriosaMetricRow[] = [
  ["alive", cards, "", "device_up", ({ device }) => device.up],
  ["hw_temperature", cards, "°C", 'temperature_celsius{sensor="core"}', ({ device }) => device.temperatureCelsius?.core, "peak"],
  ["hw_power", cards, "W", "power_watts", ({ device }) => device.powerWatts, "rms"],
  ["dram_usage", cards, "bytes", "memory_used_bytes", ({ device }) => device.memoryUsedBytes],
  ["dram_total", cards, "bytes", "memory_total_bytes", ({ device }) => device.memoryTotalBytes],
  ["core_utilization", cores, "%", "core_active_ratio", ({ device, core = "" }) => device.cores?.[core]],
  ["core_frequency", cores, "MHz", 'clock_hertz{clock="core"}', ({ device }) => device.clockHertz?.core],
];

const FIELDS = ROWS.map(([name, scope, unit, ours, read, label]) => {
  return { name: `furiosa_npu_${name}`, scope, unit, ours, read, label };
});

export const FURIOSA_NAMES: readonly ForeignName[] = FIELDS;

export const FURIOSA: Compat = {
  families: FIELDS.map(
    (field): Family<Part> => ({
      name: field.name,
      type: "gauge",
      help: helpOf(field),
      scope: field.scope,
      labels: ["label"],
      read: (part, emit) => emit(inUnit(field.read(part), field.unit), [field.label]),
    }),
  ),
  notes: [
    {
      detail:
        "furiosa_npu_throttling_events_count, the cycle counters and the ambient temperature cannot be supplied: " +
        "furiosa-smi does not print them",
      fix: "Keep the vendor's exporter if you alert on them.",
    },
  ],
};
