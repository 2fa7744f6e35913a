import type { Board } from "./board.ts";
import { lines, stat, table } from "./panels.ts";
import { countOf, idleAllocations, rate, selectorFor } from "./query.ts";

const m = selectorFor("instance", "vendor");
const anyVendor = selectorFor("instance");
const busy = rate(m("busy_seconds_total"));
const dedicated = (family: string): string =>
  `${m(family)} and on (instance, uuid) ${m("device_info", 'memory_kind="dedicated"')}`;

export const fleet: Board = {
  name: "fleet",
  title: "Fleet",
  description: "Health, use, power and waste of every accelerator.",
  variables: [
    { label: "instance", from: "accel_build_info" },
    { label: "vendor", from: anyVendor("device_up") },
  ],
  rows: {
    Now: [
      stat(
        { title: "Devices", unit: "none", description: "Accelerators that an agent lists, up or down." },
        `count(${m("device_up")})`,
      ),
      stat(
        { title: "Devices down", unit: "none", alarm: "red", description: "Lost, hung or faulted." },
        `sum(1 - ${m("device_up")})`,
      ),
      stat(
        { title: "Problems", unit: "none", alarm: "orange", description: "Findings that are warnings or critical." },
        countOf(anyVendor("finding", 'severity!="info"'), m("build_info")),
      ),
      stat(
        {
          title: "Utilization",
          unit: "percentunit",
          description: "Mean of the vendors' own figures. A GPU in MIG mode has none.",
        },
        `avg(${m("utilization_ratio")})`,
      ),
      stat({ title: "Power", unit: "watt", description: "Each card counts once." }, `sum(${m("power_watts")})`),
      stat(
        {
          title: "Idle allocations",
          unit: "none",
          alarm: "orange",
          description: "Devices given to a pod that stayed under 2% for ten minutes.",
        },
        countOf(`count by (instance, uuid) (${idleAllocations(m)})`, m("allocation_info")),
      ),
    ],
    Health: [
      table(
        {
          title: "Findings",
          unit: "none",
          columns: ["severity", "kind", "instance", "device", "endpoint"],
          description: "What the agents conclude now. Each node's status page has the evidence and advice.",
        },
        anyVendor("finding"),
      ),
      table(
        {
          title: "Idle allocations by pod",
          unit: "none",
          columns: ["namespace", "pod", "instance", "device"],
          description: "Who holds a device that stayed under 2% for ten minutes.",
        },
        idleAllocations(m),
      ),
      lines(
        {
          title: "Devices up and down",
          unit: "none",
          width: 12,
          description: "A fall in both lines means that an agent is not being scraped.",
        },
        {
          "{{vendor}} up": `sum by (vendor) (${m("device_up")})`,
          "{{vendor}} down": `sum by (vendor) (1 - ${m("device_up")})`,
        },
      ),
      lines(
        {
          title: "Sources in trouble",
          unit: "none",
          width: 12,
          description: "Nodes on which a source is failed or degraded. `accelens doctor` there gives the fix.",
        },
        {
          "{{source}}": `sum by (source) (${m("source_state", 'state=~"failed|degraded"')})`,
        },
      ),
    ],
    Use: [
      lines(
        {
          title: "Utilization by vendor",
          unit: "percentunit",
          description: "From busy seconds, so bursts between scrapes count.",
        },
        { "{{vendor}}": `avg by (vendor) (${busy})` },
      ),
      lines(
        {
          title: "Lanes",
          unit: "percentunit",
          description: "Mean over the devices that measure each lane. The highest is the limit.",
        },
        {
          "{{lane}}": `avg by (lane) (${rate(m("lane_active_seconds_total"))})`,
        },
      ),
      lines(
        {
          title: "Memory in use by vendor",
          unit: "percentunit",
          description: "Dedicated memory only. Engines take theirs up front: see the KV cache for real use.",
        },
        {
          "{{vendor}}": `sum by (vendor) (${dedicated("memory_used_bytes")}) / sum by (vendor) (${dedicated("memory_total_bytes")})`,
        },
      ),
      lines(
        { title: "Power by vendor", unit: "watt", stacked: true, description: "From the energy counters." },
        { "{{vendor}}": `sum by (vendor) (${rate(m("energy_joules_total"))})` },
      ),
      table(
        {
          title: "Nodes",
          unit: "percentunit",
          width: 8,
          columns: ["instance"],
          value: "utilization",
          description: "Mean utilization of each node. Click one to open it.",
        },
        `sort_desc(avg by (instance) (${busy}))`,
      ),
      table(
        {
          title: "Hottest devices",
          unit: "celsius",
          width: 8,
          columns: ["instance", "device"],
          value: "core",
          description: "The twenty highest core temperatures.",
        },
        `topk(20, ${m("temperature_celsius", 'sensor="core"')})`,
      ),
    ],
    Inventory: [
      table(
        {
          title: "Models and drivers",
          unit: "none",
          columns: ["vendor", "model", "driver_version", "lane_source"],
          value: "devices",
          description: "Devices whose lane source is `none` have no compute lanes.",
        },
        `count by (vendor, model, driver_version, lane_source) (${m("device_info")})`,
      ),
      table(
        {
          title: "Agents",
          unit: "none",
          columns: ["version", "demo"],
          value: "nodes",
          description: "An agent with demo=true serves synthetic data.",
        },
        `count by (version, demo) (${m("build_info")})`,
      ),
    ],
  },
};
