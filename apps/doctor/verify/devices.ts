// Pairs our devices with the tool's, and compares each pair.
import type { Device } from "../../../agent/model/device.ts";
import type { PrintedDevice } from "../../../agent/model/reference.ts";
import type { Comparison, DeviceComparison } from "./format.ts";
import { judge, plainText } from "./judge.ts";
import { readingsOf } from "./own-readings.ts";

/** What one vendor's tool printed around one of our snapshots. */
export interface Bracket {
  vendor: string;
  tool: string;
  before: PrintedDevice[];
  after: PrintedDevice[];
}

/** Any one of these pairs two devices, so that a mistake in another shows as a difference in that one reading. */
const PAIRED_BY = ["pciBusId", "uuid", "device"] as const;

function counterpart(device: Device, listed: readonly PrintedDevice[]): PrintedDevice | undefined {
  for (const key of PAIRED_BY) {
    const ours = device[key];
    const found = ours && listed.find((one) => plainText(one[key]?.value ?? "") === plainText(ours));
    if (found) return found;
  }
  return undefined;
}

function nameOf(listed: PrintedDevice): string {
  return (listed.device ?? listed.pciBusId)?.text ?? "unnamed";
}

function compareReadings(device: Device, before: PrintedDevice = {}, after: PrintedDevice = {}): Comparison[] {
  const ours = readingsOf(device);
  const paths = new Set([...Object.keys(before), ...Object.keys(after), ...ours.keys()]);
  paths.delete("device");
  if (!before.up && !after.up) paths.delete("up");
  // A driver may give the host's memory as that of such a GPU, and the agent leaves it out on purpose.
  if (device.memoryKind === "unified") paths.delete("memoryUsedBytes");
  return [...paths].flatMap((path) => judge(path, ours.get(path), before[path], after[path]) ?? []);
}

function compareDevice(device: Device, before?: PrintedDevice, after?: PrintedDevice): Comparison[] {
  if (!before && !after)
    return [{ reading: "listed", ours: true, result: "differ", reason: "the tool does not list it" }];
  if (device.up) return compareReadings(device, before, after);
  const isAliveToTool = [before, after].every(
    (one) => one?.up?.value !== false && one?.["temperatureCelsius.core"]?.value !== undefined,
  );
  const reason = `accelens has it as down (${device.downReason ?? "no reason given"})`;
  if (isAliveToTool)
    return [{ reading: "up", ours: false, result: "differ", reason: `${reason}, but the tool reads it` }];
  return [{ reading: "up", ours: false, result: "not_comparable", reason }];
}

export function compareDevices(
  devices: readonly Device[],
  { vendor, tool, before, after }: Bracket,
): DeviceComparison[] {
  const unpaired = new Set(after);
  const compared: DeviceComparison[] = [];
  for (const device of devices.filter((one) => one.vendor === vendor)) {
    const later = counterpart(device, [...unpaired]);
    // Two of our devices that both resemble one of the tool's must not both be held against it.
    const earlier = later || !counterpart(device, after) ? counterpart(device, before) : undefined;
    if (later) unpaired.delete(later);
    const readings = compareDevice(device, earlier, later);
    compared.push({ vendor, device: device.device, model: device.model, tool, readings });
  }
  for (const listed of unpaired) {
    const reason = "the tool lists it, and accelens does not";
    const readings: Comparison[] = [{ reading: "listed", ours: false, result: "differ", reason }];
    compared.push({ vendor, device: nameOf(listed), model: listed.model?.text, tool, readings });
  }
  return compared;
}
