import type { Device } from "../../agent/model/device.ts";
import { type Family, familiesOf, type Scope } from "../catalog/family.ts";
import type { Compat } from "./compat.ts";
import { HOLDER_LABELS, holderLabels } from "./holders.ts";
import { type ForeignName, type ForeignValue, helpOf, inUnit, type Unit } from "./units.ts";

const dies: Scope<Device> = {
  labels: ["card", "name", "uuid", "deviceID", "hostname", "driver_version", "firmware_version", ...HOLDER_LABELS],
  items: (snapshot) => snapshot.devices.filter((device) => device.vendor === "rebellions"),
  values: (device, snapshot) => [
    device.model,
    device.device,
    device.uuid,
    device.pciDeviceId,
    snapshot.host.hostname,
    device.driverVersion,
    device.firmwareVersion,
    ...holderLabels(snapshot, device),
  ],
};

const GIGATRANSFERS_BY_GENERATION = [undefined, 2.5, 5, 8, 16, 32, 64];

type RblnMetricRow = [
  name: string,
  legacy: string | undefined,
  unit: Unit,
  ours: string,
  read: (device: Device) => ForeignValue,
];

// biome-ignore format: a table
const ROWS: RblnMetricRow[] = [
  ["utilization", "UTILIZATION", "%", "utilization_ratio", (d) => d.utilization],
  ["temperature", "TEMPERATURE", "°C", 'temperature_celsius{sensor="core"}', (d) => d.temperatureCelsius?.core],
  ["power", "CARD_POWER", "W", "power_watts", (d) => d.powerWatts],
  ["memory_used", "DRAM_USED", "bytes", "memory_used_bytes", (d) => d.memoryUsedBytes],
  ["memory_total", "DRAM_TOTAL", "bytes", "memory_total_bytes", (d) => d.memoryTotalBytes],
  ["health", "HEALTH", "", "device_up == bool 0", (d) => !d.up],
  ["power_state", undefined, "", "performance_state", (d) => d.performanceState],
  ["pcie_link_speed_gts", undefined, "GT/s", "pcie_link_generation", (d) => GIGATRANSFERS_BY_GENERATION[d.pcie?.generation ?? 0]],
  ["pcie_link_width", undefined, "", "pcie_link_width", (d) => d.pcie?.width],
];

const FIELDS = ROWS.flatMap(([name, legacy, unit, ours, read]) =>
  [...(legacy ? [`RBLN_DEVICE_STATUS:${legacy}`] : []), `rbln_npu_${name}`].map((name) => ({ name, unit, ours, read })),
);

const INFO: ForeignName = { name: "rbln_npu_device_info", unit: "", ours: "device_info" };
const UP: ForeignName = { name: "rbln_up", unit: "", ours: 'source_state{source="rebellions"}' };

const up: Family<boolean> = {
  name: UP.name,
  type: "gauge",
  help: helpOf(UP),
  scope: {
    labels: [],
    // Nothing on a node without these NPUs, where the vendor's exporter would not run either.
    items: ({ sources }) =>
      sources
        .filter(({ source, state }) => source === "rebellions" && state !== "absent" && state !== "disabled")
        .map(({ state }) => state !== "failed"),
    values: () => [],
  },
  read: (answers, emit) => emit(answers),
};

export const RBLN_NAMES: readonly ForeignName[] = [...FIELDS, INFO, UP];

export const RBLN: Compat = {
  families: [
    ...familiesOf(dies, [
      ...FIELDS.map(
        (field): Omit<Family<Device>, "scope"> => ({
          name: field.name,
          type: "gauge",
          help: helpOf(field),
          read: (device, emit) => emit(inUnit(field.read(device), field.unit)),
        }),
      ),
      {
        name: INFO.name,
        type: "gauge",
        help: helpOf(INFO),
        labels: ["pci_bus_id", "numa_node"],
        read: (device, emit) => emit(1, [device.pciBusId, device.numaNode?.toString()]),
      },
    ]),
    up,
  ],
  notes: [
    {
      detail: "rbln_npu_device_status cannot be supplied: it comes from the vendor's daemon",
      fix: "Alert on rbln_npu_health or accel_device_up instead.",
    },
  ],
};
