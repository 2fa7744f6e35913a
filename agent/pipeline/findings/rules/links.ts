import type { Device } from "../../../model/device.ts";
import { BOOT_SECONDS, isFabricStarting, type PortTrouble } from "../../verdict/condition.ts";
import { RECURRENCE } from "../../verdict/recurrence.ts";
import { DEVICES, type Rule } from "./rule.ts";

const RECURS = `has grown in ${RECURRENCE.times} readings within ${RECURRENCE.minutes} minutes`;

/** The driver is mending these itself, or the fabric still works with less bandwidth. */
const PASSING_FABRIC_FAULTS = ["degraded_bandwidth", "route_recovery", "access_timeout_recovery"];

export const fabricUnhealthy: Rule<Device> = {
  kind: "fabric_unhealthy",
  scope: DEVICES,
  when: `The GPU has not joined its NVLink fabric ${BOOT_SECONDS / 60} minutes after the boot, has failed to, or reports the fabric as unhealthy or misconfigured.`,
  severity: "critical; warning for a fabric that has less bandwidth or is recovering",
  holdSeconds: 0,
  clearSeconds: 5,
  check(gpu, { condition }) {
    const { device, fabric } = gpu;
    if (!fabric || (isFabricStarting(gpu) && condition.isBooting)) return undefined;
    if (fabric.state !== "completed") {
      return {
        severity: "critical",
        summary: `${device} has not joined its NVLink fabric, so CUDA cannot start on it.`,
        evidence: [`fabric state ${fabric.state}`, ...(fabric.error ? [fabric.error] : [])],
        advice:
          "Start nvidia-fabricmanager, of the same version as the driver, and read its log. On NVL72, check the switch trays.",
        action: "service",
      };
    }
    const faults = Object.entries(fabric.faults ?? {}).flatMap(([fault, holds]) => (holds ? fault : []));
    if (faults.length === 0 && fabric.health !== "unhealthy" && fabric.health !== "limited") return undefined;
    const isBroken = fabric.health === "unhealthy" || faults.some((fault) => !PASSING_FABRIC_FAULTS.includes(fault));
    return {
      severity: isBroken ? "critical" : "warning",
      summary: `${device} reports its NVLink fabric as ${isBroken ? "unhealthy" : "degraded"}.`,
      evidence: [...(fabric.health ? [`health ${fabric.health}`] : []), ...faults],
      advice: "Read the Fabric Manager's log, and check the switches and their cables.",
      action: isBroken ? "service" : undefined,
    };
  },
};

export const nvlinkDegraded: Rule<Device> = {
  kind: "nvlink_degraded",
  scope: DEVICES,
  when: `Fewer NVLinks are up than earlier in this boot, or than the GPU's board has; a link failed to recover; or an error counter ${RECURS}.`,
  severity: "critical; warning for errors alone",
  holdSeconds: 0,
  clearSeconds: 0,
  check({ uuid, device, nvlink }, { condition }) {
    const trouble = condition.linkTroubles.get(uuid);
    if (!trouble) return undefined;
    const errors = trouble.recurring.map((kind) => `${kind} errors keep growing`);
    if (trouble.losses.length === 0) {
      return {
        severity: "warning",
        summary: `${device} has NVLinks that keep failing.`,
        evidence: errors,
        advice: "Collective operations may be slow. Plan a reset, and have the board checked if the errors go on.",
      };
    }
    const down = nvlink?.states?.flatMap((state, link) => (state === "down" ? link : [])) ?? [];
    return {
      severity: "critical",
      summary: `${device} has lost NVLinks: ${trouble.losses[0]}.`,
      evidence: [...trouble.losses, ...(down.length > 0 ? [`down: link ${down.join(", ")}`] : []), ...errors],
      advice:
        "Drain the node and reset the GPU (nvidia-smi -r), or reboot. If the links stay down, have the board checked.",
      action: "reset_gpu",
    };
  },
};

const PORT_SUMMARIES: Record<PortTrouble["trouble"], string> = {
  down: "was active and is down",
  vanished: "was active and has vanished",
  moved: "has left the host, although its adapter is still on the bus",
  flapping: "keeps failing",
};

export const networkPortDown: Rule<PortTrouble> = {
  kind: "network_port_down",
  scope: {
    subjects: ({ condition }) => condition.portTroubles,
    key: ({ name }) => name,
    names: ({ name }) => ({ device: name }),
  },
  when: `An InfiniBand or RoCE port that was active in this boot is not, or a counter of its link's faults ${RECURS}.`,
  severity: "critical; warning for errors alone, and for an adapter that a pod or a VM may have been given",
  holdSeconds: 0,
  clearSeconds: 0,
  check({ name, port, trouble, recurring }) {
    const isLost = trouble === "down" || trouble === "vanished";
    const state = port
      ? `state ${port.state}, physical state ${port.physicalState ?? "not known"}`
      : "it is not in sysfs";
    return {
      severity: isLost ? "critical" : "warning",
      summary: `The RDMA port ${name} ${PORT_SUMMARIES[trouble]}.`,
      evidence: [state, ...recurring.map((counter) => `${counter} keeps growing`)],
      advice:
        "Check the cable, the transceiver and the switch's port. If it was taken away on purpose, run `accelens check --clear`.",
      action: isLost ? "service" : undefined,
    };
  },
};
