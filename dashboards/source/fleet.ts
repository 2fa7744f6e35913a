import type { Board } from "./board.ts";
import { lines, stat, table } from "./panels.ts";
import { countOf, DEVICE, findingsBySeverity, idleAllocations, NODE, rate, selectorFor, withLabel } from "./query.ts";

const m = selectorFor("instance", "vendor");
const anyVendor = selectorFor("instance");
const busy = rate(m("busy_seconds_total"));

// An agent that cannot be scraped has only Prometheus's own `up`, so it is known by its job's name, as in the alert.
const agents = `up{cluster=~"$cluster", job=~"$job", instance=~"$instance", job=~".*accelens.*", job!~".*engines.*"}`;
const toDrain = `max by (${NODE}, action) (${m("node_drain")} == 1)`;
const withoutVerdict = `group by (${NODE}) (${m("build_info")} or ${agents}) unless on (${NODE}) ${m("node_drain")}`;

export const fleet: Board = {
  name: "fleet",
  title: "Fleet",
  description: "Health, use, power and waste of every accelerator.",
  leastStep: "1m",
  variables: [
    { label: "instance", from: selectorFor()("build_info") },
    { label: "vendor", from: anyVendor("device_up") },
  ],
  rows: {
    "Should these nodes take work?": [
      table(
        {
          title: "Drain list",
          unit: "none",
          columns: ["instance", "verdict", "action"],
          mostRows: 250,
          description:
            "Nodes that should take no work, then those that nobody can vouch for. Click one for its findings.",
        },
        `${withLabel(`2 * ${toDrain}`, "verdict", "drain")} or ${withLabel(withoutVerdict, "verdict", "unknown")}`,
      ),
      stat(
        { title: "Nodes to drain", unit: "none", alarm: "red", description: "Their verdict is drain." },
        countOf(toDrain, m("node_drain")),
      ),
      stat(
        {
          title: "Nodes without a verdict",
          unit: "none",
          alarm: "orange",
          description: "The agent cannot read their devices, or Prometheus cannot scrape the agent.",
        },
        countOf(withoutVerdict, m("build_info")),
      ),
      stat(
        {
          title: "Nodes with a blind spot",
          unit: "none",
          alarm: "orange",
          description: "Their verdict could miss a fault, usually because the agent may not read the kernel log.",
        },
        countOf(`group by (${NODE}) (${m("node_blind_spot")})`, m("node_drain")),
      ),
    ],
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
          description: "Devices with a holder that has done no work there for ten minutes.",
        },
        countOf(`count by (${DEVICE}) (${idleAllocations(m)})`, m("allocation_info")),
      ),
    ],
    Health: [
      table(
        {
          title: "Findings",
          unit: "none",
          columns: ["severity", "kind", "instance", "device", "endpoint"],
          description:
            "What the agents conclude now, worst first. Each node's status page has the evidence and advice.",
        },
        findingsBySeverity(anyVendor),
      ),
      table(
        {
          title: "Idle allocations by pod",
          unit: "none",
          columns: ["namespace", "pod", "instance", "device", "partition"],
          description:
            "Who holds a device, a MIG instance or a time slice, and has done no work on it for ten minutes.",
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
          "{{vendor}} down": `count by (vendor) (${m("device_up")}) - sum by (vendor) (${m("device_up")})`,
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
          description: "Mean over the devices that measure each lane. The Node dashboard has the other lanes.",
        },
        {
          "{{lane}}": `avg by (lane) (${rate(m("lane_active_seconds_total", 'lane=~"sm|tensor|dram"'))})`,
        },
      ),
      lines(
        {
          title: "Memory in use by vendor",
          unit: "percentunit",
          description: "Engines take theirs up front: see the KV cache for real use.",
        },
        {
          "{{vendor}}": `sum by (vendor) (${m("memory_used_bytes")}) / sum by (vendor) (${m("memory_total_bytes")})`,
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
          value: "unused",
          mostRows: 250,
          description: "The part of each node's device time that was not used, highest first. Click a node to open it.",
        },
        `1 - avg by (${NODE}) (${busy})`,
      ),
      table(
        {
          title: "Hottest devices",
          unit: "celsius",
          width: 8,
          columns: ["instance", "device"],
          value: "core",
          mostRows: 20,
          description: "The highest core temperatures.",
        },
        m("temperature_celsius", 'sensor="core"'),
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
