import type { Board } from "./board.ts";
import { lines, stat, table, variable } from "./panels.ts";
import { allocatedShares, idleAllocations, rate, selectorFor } from "./query.ts";

const m = selectorFor("instance", "namespace", "pod");
const OWNER = "namespace, pod, workload";

const allocated = allocatedShares(m);
const unused = `${allocated} * on (instance, uuid) group_left () clamp_min(1 - ${rate(m("busy_seconds_total"))}, 0)`;

/** A number of devices, added up over the dashboard's time range. */
function hours(by: string, devices: string): string {
  return `sum_over_time((sum by (${by}) (${devices}))[$__range:$__interval]) * ${variable("__interval_ms")} / 3600000`;
}

const busyHours = (by: string): string =>
  `sum by (${by}) (increase(${m("workload_active_seconds_total")}[$__range])) / 3600`;
const wattHours = (by: string): string =>
  `sum by (${by}) (increase(${m("workload_energy_joules_total")}[$__range])) / 3600`;
const HOURS = "suffix: h";

export const workloads: Board = {
  name: "workloads",
  title: "Workloads",
  description: "Who holds the devices, who uses them, and what that costs.",
  variables: [
    { label: "instance", from: "accel_build_info" },
    {
      label: "namespace",
      from: '{__name__=~"accel_allocation_info|accel_workload_active_ratio|accel_workload_memory_used_bytes", instance=~"$instance"}',
    },
    {
      label: "pod",
      from: '{__name__=~"accel_allocation_info|accel_workload_active_ratio|accel_workload_memory_used_bytes", instance=~"$instance", namespace=~"$namespace"}',
    },
  ],
  rows: {
    "In the time range": [
      stat(
        {
          title: "Allocated now",
          unit: "none",
          description: "Devices given to pods. A shared device is divided among its holders.",
        },
        `sum(${allocated})`,
      ),
      stat(
        { title: "Memory held", unit: "bytes", description: "Device memory that the workloads hold now." },
        `sum(${m("workload_memory_used_bytes")})`,
      ),
      stat({ title: "Allocated device hours", unit: HOURS, description: "Used or not." }, hours("", allocated)),
      stat(
        { title: "Busy device hours", unit: HOURS, description: "Measured use, pods and other workloads alike." },
        busyHours(""),
      ),
      stat(
        {
          title: "Wasted device hours",
          unit: HOURS,
          description: "Allocated while the device ran nothing. GPUs in MIG mode are left out.",
        },
        hours("", unused),
      ),
      stat(
        { title: "Energy", unit: "watthour", description: "The workloads' part of the devices' energy." },
        wattHours(""),
      ),
    ],
    "By namespace": [
      lines(
        { title: "Allocated devices", unit: "none", stacked: true, description: "What each namespace holds." },
        { "{{namespace}}": `sum by (namespace) (${allocated})` },
      ),
      lines(
        {
          title: "Busy devices",
          unit: "none",
          stacked: true,
          description: "What each namespace uses. No name means outside Kubernetes.",
        },
        { "{{namespace}}": `sum by (namespace) (${rate(m("workload_active_seconds_total"))})` },
      ),
      lines(
        { title: "Wasted devices", unit: "none", stacked: true, description: "Allocated and running nothing." },
        { "{{namespace}}": `sum by (namespace) (${unused})` },
      ),
      lines(
        {
          title: "Power",
          unit: "watt",
          stacked: true,
          width: 12,
          description: "A shared device is split by measured use.",
        },
        { "{{namespace}}": `sum by (namespace) (${rate(m("workload_energy_joules_total"))})` },
      ),
      lines(
        {
          title: "Device memory",
          unit: "bytes",
          stacked: true,
          width: 12,
          description: "Held by each namespace's processes.",
        },
        { "{{namespace}}": `sum by (namespace) (${m("workload_memory_used_bytes")})` },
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
        `topk(50, ${hours("namespace, pod", unused)})`,
      ),
      table(
        {
          title: "Idle now",
          unit: "none",
          columns: ["namespace", "pod", "instance", "device"],
          description: "Allocated devices that stayed under 2% for ten minutes.",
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
        `topk(50, ${busyHours(OWNER)})`,
      ),
      table(
        {
          title: "Most energy",
          unit: "watthour",
          columns: ["namespace", "pod", "workload"],
          value: "energy",
          description: "Device energy in the time range.",
        },
        `topk(50, ${wattHours(OWNER)})`,
      ),
    ],
  },
};
