import type { Filesystem } from "../../agent/model/host.ts";
import { counter, gauge } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { node } from "./scopes.ts";

const filesystems: Scope<Filesystem> = {
  labels: ["mount"],
  items: ({ host }) => host.filesystems ?? [],
  values: ({ mount }) => [mount],
};

export const HOST_FAMILIES: Family[] = [
  ...familiesOf(node, [
    gauge("host_info", "Identity of the host.", {
      labels: ["hostname", "os", "kernel", "cpu_model"],
      read: ({ host }, emit) =>
        emit(host.hostname === undefined ? undefined : 1, [host.hostname, host.os, host.kernel, host.cpuModel]),
    }),
    gauge("host_cpus", "Logical CPUs.", ({ host }) => host.cpuCount),
    gauge("host_cpu_utilization_ratio", "Mean use of all CPUs.", ({ host }) => host.cpuUtilization),
    gauge(
      "host_cpu_busiest_ratio",
      "Use of the busiest CPU: one saturated thread can starve a device.",
      ({ host }) => host.cpuBusiest,
    ),
    counter(
      "host_cpu_busy_seconds_total",
      "Busy time, summed over all CPUs.",
      ({ host }) => host.counters?.cpuBusySeconds,
    ),
    counter(
      "host_cpu_iowait_seconds_total",
      "Idle time with disk I/O pending, summed over all CPUs.",
      ({ host }) => host.counters?.cpuIowaitSeconds,
    ),
    gauge("host_memory_used_bytes", "Host memory that is not available.", ({ host }) => host.memoryUsedBytes),
    gauge("host_memory_total_bytes", "Host memory.", ({ host }) => host.memoryTotalBytes),
    counter(
      "host_disk_read_bytes_total",
      "Bytes read from physical disks.",
      ({ host }) => host.counters?.diskReadBytes,
    ),
    counter(
      "host_disk_written_bytes_total",
      "Bytes written to physical disks.",
      ({ host }) => host.counters?.diskWrittenBytes,
    ),
    counter(
      "host_network_receive_bytes_total",
      "Bytes received on physical interfaces.",
      ({ host }) => host.counters?.networkReceivedBytes,
    ),
    counter(
      "host_network_transmit_bytes_total",
      "Bytes sent on physical interfaces.",
      ({ host }) => host.counters?.networkSentBytes,
    ),
  ]),
  ...familiesOf(filesystems, [
    gauge("host_filesystem_used_bytes", "Disk space in use.", (filesystem) => filesystem.usedBytes),
    gauge("host_filesystem_size_bytes", "Disk space.", (filesystem) => filesystem.totalBytes),
  ]),
];
