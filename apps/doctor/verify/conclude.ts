// From several attempts to one verdict.
import type { Comparison, DeviceComparison, Verification } from "./format.ts";
import { ruleOf } from "./rules.ts";

/** A reading that moves can peak between the tool's two readings by chance, and so deserves another look. */
function isInDoubt({ reading, result, ours, before, after }: Comparison): boolean {
  const hasBothSides = ours !== undefined && (before ?? after) !== undefined;
  return ruleOf(reading).moves === true && (result === "differ" || (result === "not_comparable" && hasBothSides));
}

export function hasDoubts(devices: readonly DeviceComparison[]): boolean {
  return devices.some(({ readings }) => readings.some((one) => isInDoubt(one) && one.onlyIn !== "accelens"));
}

/** Takes from a later attempt only the readings that were in doubt, and that it could compare. */
export function withSecondLook(
  devices: readonly DeviceComparison[],
  later: readonly DeviceComparison[],
): DeviceComparison[] {
  return devices.map((device) => {
    const again = later.find((one) => one.vendor === device.vendor && one.device === device.device)?.readings ?? [];
    const readings = device.readings.map((comparison) => {
      const next = again.find(({ reading }) => reading === comparison.reading);
      if (!next || !isInDoubt(comparison) || next.onlyIn) return comparison;
      // Once a reading has been seen to fluctuate, a later miss is no proof against it.
      return comparison.result === "not_comparable" && next.result === "differ" ? comparison : next;
    });
    return { ...device, readings };
  });
}

type Conclusion = Pick<Verification, "verdict" | "counts" | "problems">;

export function conclude(devices: readonly DeviceComparison[], knownProblems: readonly string[]): Conclusion {
  const counts = { agree: 0, differ: 0, not_comparable: 0 };
  const problems = [...knownProblems];
  for (const { device, readings } of devices) {
    for (const { result } of readings) counts[result]++;
    // That the two sides have the same name for a device says nothing about its readings.
    const isChecked = readings.some(
      ({ reading, result }) => result === "differ" || (result === "agree" && ruleOf(reading).vital),
    );
    if (!isChecked)
      problems.push(`${device} was not compared: no utilization, memory, power or temperature could be checked`);
  }
  if (devices.length === 0 && problems.length === 0) problems.push("Nothing was compared: no accelerator was found");
  if (counts.differ > 0) return { verdict: "differ", counts, problems };
  return { verdict: problems.length > 0 ? "unknown" : "agree", counts, problems };
}
