import { type AbsentDriver, type Absentee, BOOT_SECONDS } from "../../verdict/condition.ts";
import type { Rule } from "./rule.ts";

export const deviceMissing: Rule<Absentee> = {
  kind: "device_missing",
  scope: {
    subjects: ({ condition }) => condition.absentees,
    key: ({ vendor, device }) => `${vendor} ${device}`,
    names: ({ uuid, device }) => ({ uuid, device }),
  },
  when: "The driver lists fewer devices than the PCI bus, the kubelet, the stored state or `--expect-devices` says there are.",
  severity: "critical",
  holdSeconds: 0,
  clearSeconds: 0,
  check: ({ summary, evidence, action }) => ({
    severity: "critical",
    summary,
    evidence,
    advice:
      "Look for the driver's messages in the kernel log. If a reboot does not bring it back, have the card reseated or replaced. If it was removed on purpose, run `accelens check --clear`.",
    action,
  }),
};

export const driverAbsent: Rule<AbsentDriver> = {
  kind: "driver_absent",
  scope: { subjects: ({ condition }) => condition.absentDrivers, key: ({ vendor }) => vendor, names: () => ({}) },
  when: "There should be devices of a vendor, and none can be read.",
  severity: `critical when the PCI bus shows them without their driver, from ${BOOT_SECONDS / 60} minutes after a boot; otherwise warning`,
  holdSeconds: 0,
  clearSeconds: 0,
  check({ summary, evidence, isUnbound }, { condition }) {
    const isFault = isUnbound && !condition.isBooting;
    return {
      severity: isFault ? "critical" : "warning",
      summary,
      evidence,
      advice: isUnbound
        ? "Install or load the driver. After a kernel upgrade its module has to be built again."
        : "Run `accelens doctor`: the driver may be broken, or only out of the agent's reach.",
      action: isFault ? "service" : undefined,
    };
  },
};
