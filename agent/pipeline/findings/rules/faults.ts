import { counted } from "../../../../common/text/format.ts";
import type { Device } from "../../../model/device.ts";
import { FATAL_XIDS, XID_SECONDS } from "../../../model/xids.ts";
import { DEVICES, type Rule } from "./rule.ts";

// The hardware has said so itself, so these are raised at once.
const fault = { scope: DEVICES, severity: "critical", holdSeconds: 0, clearSeconds: 5 };

export const deviceDown: Rule<Device> = {
  ...fault,
  kind: "device_down",
  when: "The device is lost, hung or faulted, or its driver no longer lists it.",
  check({ up, device, downReason }) {
    if (up) return undefined;
    return {
      severity: "critical",
      summary: `${device} is down.`,
      evidence: [downReason ?? "it gives no readings"],
      advice: "Look for the driver's messages in dmesg. Drain the node, then reset the device or reboot.",
    };
  },
};

export const xidFatal: Rule<Device> = {
  ...fault,
  kind: "xid_fatal",
  when: `One of the XIDs below came in the last ${XID_SECONDS / 60} minutes, or the device has been down since.`,
  check({ uuid, device, counters }, round) {
    const xids = round.fatalXids.get(uuid);
    if (!xids) return undefined;
    return {
      severity: "critical",
      summary: `${device} reported XID ${xids.join(" and ")}, which calls for a reset.`,
      evidence: xids.map(
        (xid) => `XID ${xid}: ${FATAL_XIDS[xid]?.meaning}, seen ${counted(counters.xidErrors?.[xid] ?? 1, "time")}`,
      ),
      advice: "Drain the GPU and reset it (nvidia-smi -r), or reboot. If the XID returns, have the hardware checked.",
    };
  },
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
    };
  },
};
