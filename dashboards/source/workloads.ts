import type { Board } from "./board.ts";
import { figuresTable, lines, stat, table } from "./panels.ts";
import { deviceCost, energyCost, PRICES } from "./prices.ts";
import { idleAllocations, POD, RANGE, rate, selectorFor } from "./query.ts";

const m = selectorFor("instance", "vendor", "namespace", "pod");
const HOURS = "suffix: h";
const MONEY = "locale";

const ALLOCATED = "allocation_seconds_total";
const IDLE = "allocation_idle_seconds_total";
const ENERGY = "allocation_energy_joules_total";
const BUSY = "workload_active_seconds_total";

/** What a counter gained in the dashboard's time range. */
const gained = (family: string, by = ""): string => `sum by (${by}) (increase(${m(family)}[${RANGE}]))`;
/** Seconds become hours, and joules watt-hours. */
const hourly = (family: string, by = ""): string => `${gained(family, by)} / 3600`;
const byNamespace = (family: string): string => `sum by (namespace) (${rate(m(family))})`;

/** Adds up figures by pod under the label `team`. A pod that was never described keeps only its namespace. */
function byTeam(byPod: string): string {
  // A pod has several of these series when its labels changed, and the one that it had for longest speaks for it.
  const info = `group without () (topk by (${POD}) (1, count_over_time(${m("pod_info")}[${RANGE}])))`;
  const described = `(${byPod}) * on (${POD}) group_right () ${info} or on (${POD}) (${byPod})`;
  return `sum by (team) (label_join(${described}, "team", "", "$team"))`;
}

/** Device time and energy together. An allocation whose energy is not measured still costs its time. */
function cost(by: string): string {
  const time = `label_replace(${deviceCost(gained(ALLOCATED, by))}, "part", "time", "", "")`;
  return `sum without (part) (${time} or ${energyCost(gained(ENERGY, by))})`;
}

const holders = (filters: string): string =>
  `{__name__=~"accel_allocation_info|accel_workload_active_ratio|accel_workload_memory_used_bytes", cluster=~"$cluster", job=~"$job", ${filters}}`;

export const workloads: Board = {
  name: "workloads",
  title: "Workloads",
  description: "Who holds the devices, who uses them, and what that costs.",
  leastStep: "1m",
  variables: [
    { label: "instance", from: selectorFor()("build_info") },
    { label: "vendor", from: selectorFor("instance")("device_up") },
    { label: "namespace", from: holders('instance=~"$instance"') },
    { label: "pod", from: holders('instance=~"$instance", namespace=~"$namespace"') },
  ],
  texts: [
    {
      name: "team",
      title: "Team label",
      value: "namespace",
      description: "The label of accel_pod_info that names a team: namespace, owner, or label_NAME from --pod-labels.",
    },
    ...PRICES,
  ],
  rows: {
    "In the time range": [
      stat(
        {
          title: "Allocated device hours",
          unit: HOURS,
          description: "Used or not. A MIG instance counts by its size, and a shared device is divided.",
        },
        hourly(ALLOCATED),
      ),
      stat(
        { title: "Wasted device hours", unit: HOURS, description: "Allocated while the pod did no work there." },
        hourly(IDLE),
      ),
      stat(
        {
          title: "Unmeasured device hours",
          unit: HOURS,
          description: "Allocated while the pod's work could not be measured. More of the waste may hide here.",
        },
        hourly("allocation_unmeasured_seconds_total"),
      ),
      stat(
        { title: "Busy device hours", unit: HOURS, description: "Measured use, pods and other workloads alike." },
        hourly(BUSY),
      ),
      stat(
        { title: "Energy", unit: "watthour", description: "Of the allocated part of each device, used or not." },
        hourly(ENERGY),
      ),
      stat({ title: "Cost", unit: MONEY, description: "Device hours and energy, at the prices above." }, cost("")),
      figuresTable(
        {
          title: "By team",
          width: 24,
          columns: ["team"],
          mostRows: 200,
          description: "The time range, by the label in Team label, with the most waste first.",
        },
        [
          { heading: "wasted", unit: HOURS, expression: byTeam(hourly(IDLE, POD)) },
          { heading: "allocated", unit: HOURS, expression: byTeam(hourly(ALLOCATED, POD)) },
          { heading: "energy", unit: "watthour", expression: byTeam(hourly(ENERGY, POD)) },
          { heading: "cost of the wasted hours", unit: MONEY, expression: deviceCost(byTeam(gained(IDLE, POD))) },
          { heading: "cost", unit: MONEY, expression: byTeam(cost(POD)) },
        ],
      ),
    ],
    "By namespace": [
      stat(
        { title: "Allocated now", unit: "none", width: 12, description: "Devices that pods hold." },
        `sum(${rate(m(ALLOCATED))})`,
      ),
      stat(
        { title: "Memory held", unit: "bytes", width: 12, description: "Device memory that the workloads hold now." },
        `sum(${m("workload_memory_used_bytes")})`,
      ),
      lines(
        { title: "Allocated devices", unit: "none", stacked: true, description: "What each namespace holds." },
        { "{{namespace}}": byNamespace(ALLOCATED) },
      ),
      lines(
        {
          title: "Busy devices",
          unit: "none",
          description: "What each namespace uses. No name means outside Kubernetes.",
        },
        { "{{namespace}}": byNamespace(BUSY) },
      ),
      lines(
        { title: "Wasted devices", unit: "none", stacked: true, description: "Allocated and running nothing." },
        { "{{namespace}}": byNamespace(IDLE) },
      ),
    ],
    "By pod": [
      table(
        {
          title: "Most waste",
          unit: HOURS,
          columns: ["namespace", "pod"],
          value: "wasted",
          description: "Device hours allocated and unused in the time range.",
        },
        hourly(IDLE, POD),
      ),
      table(
        {
          title: "Idle now",
          unit: "none",
          columns: ["namespace", "pod", "instance", "device", "partition"],
          description: "Devices, MIG instances and time slices whose holder has done no work for ten minutes.",
        },
        idleAllocations(m),
      ),
      table(
        {
          title: "Most use",
          unit: HOURS,
          columns: ["namespace", "pod", "workload"],
          value: "busy",
          description: "Busy device hours in the time range.",
        },
        hourly(BUSY, `${POD}, workload`),
      ),
      table(
        {
          title: "Most energy",
          unit: "watthour",
          columns: ["namespace", "pod", "workload"],
          value: "energy",
          description: "Device energy in the time range, split by measured use.",
        },
        hourly("workload_energy_joules_total", `${POD}, workload`),
      ),
    ],
  },
  closedRows: {
    "Power and memory by namespace": [
      lines(
        {
          title: "Power",
          unit: "watt",
          width: 12,
          description: "A shared device is split by measured use.",
        },
        { "{{namespace}}": `sum by (namespace) (${rate(m("workload_energy_joules_total"))})` },
      ),
      lines(
        {
          title: "Device memory",
          unit: "bytes",
          width: 12,
          description: "Held by each namespace's processes.",
        },
        { "{{namespace}}": `sum by (namespace) (${m("workload_memory_used_bytes")})` },
      ),
    ],
  },
};
