import { type Device, FABRIC_HEALTHS, FABRIC_STATES, type Partition } from "../../agent/model/device.ts";
import { counter, gauge } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { DEVICE_LABELS, deviceLabels } from "./scopes.ts";

const devices: Scope<Device> = { labels: DEVICE_LABELS, items: (snapshot) => snapshot.devices, values: deviceLabels };

function byKind(counts: { corrected?: number; uncorrected?: number } | undefined): Record<string, number | undefined> {
  return { corrected: counts?.corrected, uncorrected: counts?.uncorrected };
}

export const DEVICE_FAMILIES: Family[] = familiesOf(devices, [
  gauge("device_info", "Identity of a device. Dies of one card share `card`.", {
    labels: ["model", "driver_version", "pci_bus_id", "card", "memory_kind", "lane_source"],
    read: (d, emit) => emit(1, [d.model, d.driverVersion, d.pciBusId, d.card, d.memoryKind, d.laneSource]),
  }),
  gauge("device_up", "1 while the device answers; 0 when it is lost, hung or faulted.", (d) => d.up),
  gauge("device_processes", "Processes that hold the device.", (d) => d.processes?.length),
  gauge(
    "utilization_ratio",
    "The vendor's single figure: time in which any work ran. Not a lane.",
    (d) => d.utilization,
  ),
  counter("busy_seconds_total", "Utilization, integrated at the sampling rate.", (d) => d.counters.busySeconds),
  gauge("lane_active_ratio", "Activity of one hardware lane against its peak.", { by: "lane", of: (d) => d.lanes }),
  counter("lane_active_seconds_total", "Lane activity, integrated at the sampling rate.", {
    by: "lane",
    of: (d) => d.counters.laneActiveSeconds,
  }),
  gauge(
    "graphics_engine_active_ratio",
    "Time in which any graphics or compute work ran, from GPM or DCGM.",
    (d) => d.graphicsEngineActive,
  ),
  gauge("sm_occupancy_ratio", "Resident warps against the most that fit.", (d) => d.smOccupancy),
  gauge("core_active_ratio", "Activity of one NPU core.", { by: "core", of: (d) => d.cores }),
  gauge(
    "memory_used_bytes",
    "Device memory in use, without what the driver reserves where it tells them apart.",
    (d) => d.memoryUsedBytes,
  ),
  gauge("memory_total_bytes", "Device memory; on a unified device, the host's.", (d) => d.memoryTotalBytes),
  gauge("memory_reserved_bytes", "Device memory that the driver and firmware reserve.", (d) => d.memoryReservedBytes),
  gauge(
    "memory_busy_ratio",
    "The vendor's figure for time in which memory was accessed. Not the dram lane.",
    (d) => d.memoryUtilization,
  ),
  gauge("power_watts", "Power draw of the whole card, on one of its dies.", (d) => d.powerWatts),
  gauge("power_limit_watts", "The enforced power limit.", (d) => d.powerLimitWatts),
  counter(
    "energy_joules_total",
    "Energy of the whole card: the driver's counter, else integrated power.",
    (d) => d.counters.energyJoules,
  ),
  gauge("temperature_celsius", "Temperature at one sensor.", { by: "sensor", of: (d) => d.temperatureCelsius }),
  gauge(
    "slowdown_temperature_celsius",
    "Core temperature at which the device slows itself down.",
    (d) => d.slowdownCelsius,
  ),
  gauge("clock_hertz", "Current clock.", { by: "clock", of: (d) => d.clockHertz }),
  gauge("clock_max_hertz", "Highest clock.", { by: "clock", of: (d) => d.maxClockHertz }),
  gauge("fan_speed_ratio", "Target fan speed; it can exceed 1.", (d) => d.fanRatio),
  gauge("performance_state", "Performance state; 0 is the fastest.", (d) => d.performanceState),
  gauge("throttled", "1 while this reason holds the clocks down.", { by: "reason", of: (d) => d.throttled }),
  counter("throttled_seconds_total", "Time for which this reason held the clocks down.", {
    by: "reason",
    of: (d) => d.counters.throttledSeconds,
  }),
  counter("ecc_errors_total", "Memory errors, starting from the driver's count since it was loaded.", {
    by: "kind",
    of: (d) => d.counters.eccErrors,
  }),
  gauge("ecc_lifetime_errors", "Memory errors over the life of the device.", {
    by: "kind",
    of: (d) => d.lifetimeEccErrors,
  }),
  gauge("remapped_rows", "Memory rows replaced by spares, by the kind of error.", {
    by: "kind",
    of: (d) => byKind(d.remappedRows),
  }),
  gauge("row_remap_pending", "1 while a row remapping waits for a reset.", (d) => d.remappedRows?.pending),
  gauge("row_remap_failed", "1 once a row remapping has failed.", (d) => d.remappedRows?.failed),
  gauge("retired_pages", "Memory pages taken out of use, by the kind of error.", {
    by: "kind",
    of: (d) => byKind(d.retiredPages),
  }),
  gauge("page_retirement_pending", "1 while a page retirement waits for a reset.", (d) => d.retiredPages?.pending),
  gauge("pcie_link_generation", "Current PCIe generation; an idle link steps down.", (d) => d.pcie?.generation),
  gauge(
    "pcie_link_max_generation",
    "Highest PCIe generation of this device in this slot.",
    (d) => d.pcie?.maxGeneration,
  ),
  gauge("pcie_link_width", "Current PCIe lanes.", (d) => d.pcie?.width),
  gauge("pcie_link_max_width", "Most PCIe lanes of this device.", (d) => d.pcie?.maxWidth),
  gauge("pcie_transmit_bytes_per_second", "PCIe traffic from the device.", (d) => d.pcie?.txBytesPerSecond),
  gauge("pcie_receive_bytes_per_second", "PCIe traffic to the device.", (d) => d.pcie?.rxBytesPerSecond),
  counter("pcie_replays_total", "PCIe packets sent again.", (d) => d.counters.pcieReplays),
  gauge("nvlink_links", "NVLink links that the device has.", (d) => d.nvlink?.links),
  gauge("nvlink_links_up", "NVLink links that are active.", (d) => d.nvlink?.linksUp),
  gauge(
    "nvlink_link_lost",
    "For each link that is down: 1 if the agent has seen it up, and 0 if it may only be unconnected.",
    {
      labels: ["link"],
      read({ nvlink }, emit) {
        nvlink?.states?.forEach((state, link) => {
          if (state === "down") emit(nvlink.lostLinks?.includes(link) ?? false, [String(link)]);
        });
      },
    },
  ),
  gauge("nvlink_transmit_bytes_per_second", "NVLink traffic from the device.", (d) => d.nvlink?.txBytesPerSecond),
  gauge("nvlink_receive_bytes_per_second", "NVLink traffic to the device.", (d) => d.nvlink?.rxBytesPerSecond),
  counter("nvlink_transmit_bytes_total", "NVLink payload sent, over all links.", (d) => d.counters.nvlinkTxBytes),
  counter("nvlink_receive_bytes_total", "NVLink payload received, over all links.", (d) => d.counters.nvlinkRxBytes),
  counter("nvlink_errors_total", "NVLink errors, over all links.", { by: "kind", of: (d) => d.counters.nvlinkErrors }),
  gauge(
    "nvlink_link_errors",
    "The driver's count of errors on one link. Links and kinds without errors have no series.",
    {
      labels: ["link", "kind"],
      read({ nvlink }, emit) {
        for (const [link, errors] of Object.entries(nvlink?.errorsByLink ?? {})) {
          for (const [kind, count] of Object.entries(errors)) emit(count, [link, kind]);
        }
      },
    },
  ),
  gauge("fabric_state", "1 for how far the GPU has got in joining its NVLink fabric, 0 for the other states.", {
    labels: ["state"],
    read({ fabric }, emit) {
      if (fabric) for (const state of FABRIC_STATES) emit(state === fabric.state, [state]);
    },
  }),
  gauge("fabric_health", "1 for the driver's summary of the GPU's fabric, 0 for the others.", {
    labels: ["health"],
    read({ fabric }, emit) {
      if (fabric?.health) for (const health of FABRIC_HEALTHS) emit(health === fabric.health, [health]);
    },
  }),
  gauge("fabric_fault", "1 while the driver reports this fault of the GPU's fabric.", {
    by: "fault",
    of: (d) => d.fabric?.faults,
  }),
  gauge("recovery_required", "1 while the driver asks for an action such as a reset, and 0 with the action `none`.", {
    labels: ["action"],
    read({ recoveryAction }, emit) {
      if (recoveryAction) emit(recoveryAction !== "none", [recoveryAction]);
    },
  }),
  gauge("encoder_sessions", "Open NVENC sessions.", (d) => d.encoder?.sessions),
  gauge("encoder_frames_per_second", "Mean frame rate of the NVENC sessions.", (d) => d.encoder?.framesPerSecond),
  gauge("encoder_latency_seconds", "Mean latency of the NVENC sessions.", (d) => d.encoder?.latencySeconds),
]);

const partitions: Scope<{ device: Device; partition: Partition }> = {
  labels: [...DEVICE_LABELS, "partition"],
  items: (snapshot) =>
    snapshot.devices.flatMap((device) => device.partitions?.map((partition) => ({ device, partition })) ?? []),
  values: ({ device, partition }) => [...deviceLabels(device), partition.partition],
};

export const PARTITION_FAMILIES: Family[] = familiesOf(partitions, [
  gauge("partition_info", "A MIG GPU instance; `partition` is its id.", {
    labels: ["profile", "partition_uuid"],
    read: ({ partition }, emit) => emit(1, [partition.profile, partition.uuids[0]]),
  }),
  gauge("partition_multiprocessors", "SMs of the instance.", ({ partition }) => partition.smCount),
  gauge("partition_memory_used_bytes", "Memory in use in the instance.", ({ partition }) => partition.memoryUsedBytes),
  gauge("partition_memory_total_bytes", "Memory of the instance.", ({ partition }) => partition.memoryTotalBytes),
  gauge("partition_lane_active_ratio", "Activity of one lane against the instance's own peak.", {
    by: "lane",
    of: ({ partition }) => partition.lanes,
  }),
  counter("partition_lane_active_seconds_total", "The instance's lane activity, integrated at the sampling rate.", {
    by: "lane",
    of: ({ partition }) => partition.laneActiveSeconds,
  }),
  gauge(
    "partition_sm_occupancy_ratio",
    "Resident warps in the instance against the most that fit.",
    ({ partition }) => partition.smOccupancy,
  ),
]);
