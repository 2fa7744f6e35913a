import type { Board } from "./board.ts";
import { lines, type Panel, stat, table } from "./panels.ts";
import { findingsBySeverity, NODE, rate, selectorFor } from "./query.ts";

const m = selectorFor("instance", "device");
const increase = (family: string): string => `increase(${m(family)}[$__rate_interval])`;

function lanes(title: string, names: string, description: string): Panel {
  const legend = names.includes("|") ? "{{device}} {{lane}}" : "{{device}}";
  return lines(
    { title, description, unit: "percentunit" },
    { [legend]: rate(m("lane_active_seconds_total", `lane=~"${names}"`)) },
  );
}

export const node: Board = {
  name: "node",
  title: "Node",
  description: "One machine, device by device and lane by lane.",
  variables: [
    { label: "instance", from: selectorFor()("build_info"), single: true },
    { label: "device", from: selectorFor("instance")("device_up") },
  ],
  rows: {
    Now: [
      stat({ title: "Devices up", unit: "none", description: "Of those selected." }, `sum(${m("device_up")})`),
      stat(
        { title: "Devices down", unit: "none", alarm: "red", description: "Lost, hung or faulted." },
        `sum(1 - ${m("device_up")})`,
      ),
      stat(
        { title: "Utilization", unit: "percentunit", description: "Mean of the vendors' own figures." },
        `avg(${m("utilization_ratio")})`,
      ),
      stat(
        { title: "Memory used", unit: "bytes", description: "Device memory, without what drivers reserve." },
        `sum(${m("memory_used_bytes")})`,
      ),
      stat({ title: "Power", unit: "watt", description: "Each card counts once." }, `sum(${m("power_watts")})`),
      stat(
        { title: "Hottest", unit: "celsius", description: "The highest core temperature." },
        `max(${m("temperature_celsius", 'sensor="core"')})`,
      ),
      table(
        {
          title: "Devices",
          unit: "none",
          width: 16,
          columns: ["instance", "device", "model", "driver_version", "lane_source", "memory_kind", "uuid"],
          description: "Devices that are down come first. Click one to see it alone.",
        },
        `${m("device_info")} * on (${NODE}, uuid) group_left () (2 - ${m("device_up")})`,
      ),
      table(
        {
          title: "Findings",
          unit: "none",
          width: 8,
          columns: ["severity", "kind", "device", "endpoint"],
          description: "The node's status page has the evidence and advice.",
        },
        findingsBySeverity(m),
      ),
    ],
    Lanes: [
      lines(
        {
          title: "Utilization",
          unit: "percentunit",
          description: "Time in which any work ran. It says nothing of how much of the chip was used.",
        },
        { "{{device}}": rate(m("busy_seconds_total")) },
      ),
      lanes("SM", "sm", "Share of the multiprocessors that had work. Needs GPM or DCGM."),
      lanes("Tensor", "tensor", "Low beside a high SM lane means that the work does not use the tensor cores."),
      lanes("Memory bandwidth", "dram", "Against the peak. Decoding is usually bound here."),
      lanes("FP16, FP32, FP64 and integer", "fp16|fp32|fp64|int", "The arithmetic pipes, without tensor work."),
      lines(
        { title: "SM occupancy", unit: "percentunit", description: "Resident warps against the most that fit." },
        { "{{device}}": m("sm_occupancy_ratio") },
      ),
      lines(
        { title: "NPU cores", unit: "percentunit", width: 12, description: "On NPUs that report each core." },
        { "{{device}} core {{core}}": m("core_active_ratio") },
      ),
      lines(
        {
          title: "MIG instances",
          unit: "percentunit",
          width: 12,
          description: "SM and tensor lanes, against each instance's own peak.",
        },
        {
          "{{device}}/{{partition}} {{lane}}": rate(m("partition_lane_active_seconds_total", 'lane=~"sm|tensor"')),
        },
      ),
    ],
    "Media engines": [
      lanes("NVENC and NVDEC", "nvenc|nvdec", "A full decoder starves the SMs of a video pipeline."),
      lanes("JPEG and optical flow", "nvjpg|ofa", "NVJPG and OFA, on GPUs that have them."),
      lines(
        { title: "Encoder sessions", unit: "none", description: "Open NVENC sessions." },
        { "{{device}}": m("encoder_sessions") },
      ),
    ],
    "Memory, power and clocks": [
      lines(
        {
          title: "Memory",
          unit: "bytes",
          description: "Used, and the largest total. On a unified device both are the host's.",
        },
        { "{{device}}": m("memory_used_bytes"), total: `max(${m("memory_total_bytes")})` },
      ),
      lines(
        { title: "Memory by workload", unit: "bytes", stacked: true, description: "What can be tied to a workload." },
        { "{{device}} {{workload}}": m("workload_memory_used_bytes") },
      ),
      lines(
        {
          title: "Power",
          unit: "watt",
          description: "Mean draw from the energy counter, and the lowest enforced limit.",
        },
        { "{{device}}": rate(m("energy_joules_total")), limit: `min(${m("power_limit_watts")})` },
      ),
      lines(
        { title: "Temperature", unit: "celsius", description: "Core and memory sensors." },
        { "{{device}} {{sensor}}": m("temperature_celsius") },
      ),
      lines(
        { title: "Clocks", unit: "hertz", description: "A core clock that falls under load means throttling." },
        {
          "{{device}} core": m("clock_hertz", 'clock="core"'),
          "slowest memory": `min(${m("clock_hertz", 'clock="memory"')})`,
        },
      ),
      lines(
        {
          title: "Throttling",
          unit: "percentunit",
          description: "Share of the time for each reason that occurred. The power cap is normal under full load.",
        },
        {
          "{{device}} {{reason}}": `${rate(m("throttled_seconds_total"))} > 0`,
          "worst of all": `max(${rate(m("throttled_seconds_total"))})`,
        },
      ),
    ],
    Links: [
      lines(
        { title: "PCIe traffic", unit: "binBps", description: "Seen from the device." },
        { "{{device}} in": m("pcie_receive_bytes_per_second"), "{{device}} out": m("pcie_transmit_bytes_per_second") },
      ),
      lines(
        { title: "NVLink traffic", unit: "binBps", description: "Payload over all links." },
        {
          "{{device}} in": rate(m("nvlink_receive_bytes_total")),
          "{{device}} out": rate(m("nvlink_transmit_bytes_total")),
        },
      ),
      lines(
        {
          title: "Link state",
          unit: "none",
          description:
            "The fewest PCIe lanes, the lowest generation and the fewest active NVLinks of the selected devices. " +
            "An idle PCIe link steps down by design.",
        },
        {
          "PCIe lanes": `min(${m("pcie_link_width")})`,
          "PCIe generation": `min(${m("pcie_link_generation")})`,
          NVLinks: `min(${m("nvlink_links_up")})`,
        },
      ),
    ],
    "InfiniBand and RoCE": [
      lines(
        { title: "Port traffic", unit: "binBps", description: "RDMA included, which the host's counters do not see." },
        {
          "{{adapter}}/{{port}} in": rate(m("network_port_received_bytes_total")),
          "{{adapter}}/{{port}} out": rate(m("network_port_sent_bytes_total")),
        },
      ),
      lines(
        { title: "Ports up", unit: "none", description: "A step down is a port that was lost." },
        { active: `sum(${m("network_port_up")})` },
      ),
      lines(
        { title: "Port errors", unit: "none", description: "New errors of every kind." },
        { "{{adapter}}/{{port}}": `sum by (${NODE}, adapter, port) (${increase("network_port_errors_total")})` },
      ),
    ],
    Errors: [
      lines(
        { title: "XID events", unit: "none", description: "Totals of this boot. No line means none." },
        { "{{device}} XID {{xid}}": m("xid_errors_total") },
      ),
      lines(
        { title: "Memory errors", unit: "none", description: "Totals. An uncorrected error calls for a reset." },
        { "{{device}} ECC {{kind}}": m("ecc_errors_total"), "{{device}} rows remapped, {{kind}}": m("remapped_rows") },
      ),
      lines(
        { title: "Link errors", unit: "none", description: "New PCIe replays and NVLink errors." },
        {
          "{{device}} PCIe replays": increase("pcie_replays_total"),
          "{{device}} NVLink": `sum by (${NODE}, device) (${increase("nvlink_errors_total")})`,
        },
      ),
    ],
    Host: [
      lines(
        { title: "CPU and RAM", unit: "percentunit", description: "One saturated CPU is enough to starve a device." },
        {
          CPU: `${rate(m("host_cpu_busy_seconds_total"))} / ${m("host_cpus")}`,
          "busiest CPU": m("host_cpu_busiest_ratio"),
          RAM: `${m("host_memory_used_bytes")} / ${m("host_memory_total_bytes")}`,
        },
      ),
      lines(
        { title: "Disk and network", unit: "binBps", description: "Physical disks and interfaces." },
        {
          "disk read": rate(m("host_disk_read_bytes_total")),
          "disk written": rate(m("host_disk_written_bytes_total")),
          "network in": rate(m("host_network_receive_bytes_total")),
          "network out": rate(m("host_network_transmit_bytes_total")),
        },
      ),
      lines(
        { title: "Disk space", unit: "percentunit", description: "A full disk stops checkpoints and KV offload." },
        { "{{mount}}": `${m("host_filesystem_used_bytes")} / ${m("host_filesystem_size_bytes")}` },
      ),
    ],
  },
};
