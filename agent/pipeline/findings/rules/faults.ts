import { counted } from "../../../../common/text/format.ts";
import type { Device } from "../../../model/device.ts";
import { DEVICES, type Rule, type Scope } from "./rule.ts";

// The hardware has said so itself, so these are raised at once.
const fault = { scope: DEVICES, severity: "critical", holdSeconds: 0, clearSeconds: 5 };

export const deviceDown: Rule<Device> = {
  ...fault,
  kind: "device_down",
  when: "The device is lost, hung or faulted, or its driver no longer lists it.",
  check({ up, uuid, device, downReason, downCause }, { condition }) {
    if (up || downCause === "driver") return undefined;
    return {
      severity: "critical",
      summary: `${device} is down.`,
      evidence: [downReason ?? "it gives no readings"],
      advice: "Look for the driver's messages in dmesg. Drain the node, then reset the device or reboot.",
      // One that has left the list may have been passed to a VM, or the tool may have failed. `device_missing` decides.
      action: condition.unlisted.has(uuid) || condition.unreached.has(uuid) ? undefined : "reboot",
    };
  },
};

interface UnreadDevices {
  vendor: string;
  devices: Device[];
}

/** Each vendor's devices that cannot be read through the fault of their driver. */
const STUCK_DRIVERS: Scope<UnreadDevices> = {
  subjects({ snapshot }) {
    const unread = snapshot.devices.filter(({ downCause }) => downCause === "driver");
    const vendors = new Set(unread.map(({ vendor }) => vendor));
    return [...vendors].map((vendor) => ({ vendor, devices: unread.filter((device) => device.vendor === vendor) }));
  },
  key: ({ vendor }) => vendor,
  names: () => ({}),
};

function namesOf([first, ...others]: Device[]): string {
  return others.length === 0 ? `${first?.device}` : `${first?.device} and ${counted(others.length, "other device")}`;
}

export const driverStuck: Rule<UnreadDevices> = {
  ...fault,
  scope: STUCK_DRIVERS,
  kind: "driver_stuck",
  when: "The driver as a whole does not answer in time, so nothing is known about its devices. They raise no `device_down`.",
  check: ({ devices }) => ({
    severity: "critical",
    summary: `The driver does not answer, so ${namesOf(devices)} cannot be read.`,
    evidence: [...new Set(devices.flatMap(({ downReason }) => downReason ?? []))],
    advice:
      "Run the vendor's own tool, such as nvidia-smi. If that hangs too, look in dmesg for a blocked task, and reboot if it lasts.",
  }),
};

export const eccUncorrected: Rule<Device> = {
  ...fault,
  kind: "ecc_uncorrected",
  when: "Uncorrected ECC errors since the last reset, a row or page with such errors that awaits a reset, or a failed row remapping.",
  check({ device, eccUncorrectedSinceReset: errors, remappedRows, retiredPages }) {
    const pending = [remappedRows, retiredPages].some((repair) => repair?.pending && repair.uncorrected);
    const failed = remappedRows?.failed;
    if (!errors && !pending && !failed) return undefined;
    return {
      severity: "critical",
      summary: `${device} has had memory errors that ECC could not correct.`,
      evidence: [
        ...(errors ? [`${counted(errors, "uncorrected error")} since the last reset`] : []),
        ...(pending ? ["the bad memory stays in use until a reset"] : []),
        ...(failed ? ["row remapping failed"] : []),
      ],
      advice: failed
        ? "Take the device out of service and have it replaced."
        : "Distrust what it computed since. Drain and reset it, which retires the bad memory; replace it if errors return.",
      action: failed ? "service" : "reset_gpu",
    };
  },
};
