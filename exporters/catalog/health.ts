import type { NetworkPort, SwitchErrors, UnlistedDevice } from "../../agent/model/health.ts";
import { counter, gauge } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { DEVICE_LABELS, node } from "./scopes.ts";

type XidHolder = Pick<UnlistedDevice, "vendor" | "device" | "uuid"> & Partial<UnlistedDevice>;

/** A GPU that fell off the bus before the agent started has XIDs, and is not among the devices. */
const xidHolders: Scope<XidHolder> = {
  labels: DEVICE_LABELS,
  items: ({ devices, unlistedDevices = [] }) => [
    ...devices.map(({ vendor, device, uuid, counters, xidLastSeen }) => ({
      vendor,
      device,
      uuid,
      xidErrors: counters.xidErrors,
      xidLastSeen,
    })),
    ...unlistedDevices,
  ],
  values: ({ vendor, device, uuid }) => [vendor, device, uuid],
};

const switchErrors: Scope<SwitchErrors> = {
  labels: ["pci_bus_id", "sxid", "fatal"],
  items: (snapshot) => snapshot.switchErrors ?? [],
  values: ({ pciBusId, sxid, fatal }) => [pciBusId, String(sxid), String(fatal)],
};

const ports: Scope<NetworkPort> = {
  labels: ["adapter", "port"],
  items: (snapshot) => snapshot.networkPorts ?? [],
  values: ({ adapter, port }) => [adapter, String(port)],
};

export const HEALTH_FAMILIES: Family[] = [
  ...familiesOf(node, [
    gauge("node_drain", "1 when the node should take no work, 0 when it may. Absent while the verdict is unknown.", {
      labels: ["action"],
      read({ health }, emit) {
        if (health && health.verdict !== "unknown") emit(health.verdict === "drain", [health.action]);
      },
    }),
    gauge("node_blind_spot", "1 for each source through which the verdict could miss a fault.", {
      labels: ["source"],
      read({ health }, emit) {
        for (const source of new Set(health?.blindSpots.map((spot) => spot.source))) emit(1, [source]);
      },
    }),
    gauge("devices_expected", "How many devices the driver should list.", {
      by: "vendor",
      of: (snapshot) => snapshot.expectedDevices,
    }),
  ]),
  ...familiesOf(xidHolders, [
    counter("xid_errors_total", "XIDs from the kernel log of this boot and from the driver's events, each once.", {
      by: "xid",
      of: (holder) => holder.xidErrors,
    }),
    gauge("xid_last_seen_timestamp_seconds", "When this XID last occurred.", {
      labels: ["xid"],
      read({ xidLastSeen = {} }, emit) {
        for (const [xid, time] of Object.entries(xidLastSeen)) emit(time / 1000, [xid]);
      },
    }),
  ]),
  ...familiesOf(switchErrors, [
    counter("sxid_errors_total", "NVSwitch errors in the kernel log of this boot.", (errors) => errors.count),
  ]),
  ...familiesOf(ports, [
    gauge("network_port_info", "An InfiniBand or RoCE port. One with a role is normally down, and is never judged.", {
      labels: ["link_layer", "pci_bus_id", "role"],
      read: ({ linkLayer, pciBusId, role }, emit) => emit(1, [linkLayer, pciBusId, role]),
    }),
    gauge("network_port_up", "1 while the port is active.", ({ state }) =>
      state === undefined ? undefined : state === "active",
    ),
    gauge("network_port_rate_bytes_per_second", "The speed of an active link.", (port) => port.rateBytesPerSecond),
    counter("network_port_received_bytes_total", "Data received, RDMA included.", (port) => port.receivedBytes),
    counter("network_port_sent_bytes_total", "Data sent, RDMA included.", (port) => port.sentBytes),
    counter(
      "network_port_send_wait_ticks_total",
      "Ticks in which the port had data and could not send it: congestion.",
      (port) => port.sendWaitTicks,
    ),
    counter("network_port_errors_total", "The port's error counters, by the kernel's names. Some stop at a maximum.", {
      by: "kind",
      of: (port) => port.errors,
    }),
  ]),
];
