import type { Device } from "../../agent/model/device.ts";
import type { AllocationAccount } from "../../agent/model/pod.ts";
import { tidyTotal } from "../../agent/pipeline/devices/integral.ts";
import { counter } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { DEVICE_LABELS, deviceLabels, OWNER_LABELS, ownerLabels, withDevices } from "./scopes.ts";

const accounts: Scope<{ item: AllocationAccount; device: Device }> = {
  labels: [...DEVICE_LABELS, "partition", ...OWNER_LABELS],
  items: (snapshot) => withDevices(snapshot, snapshot.accounts ?? []),
  values: ({ item, device }) => [...deviceLabels(device), item.partition, ...ownerLabels(item)],
};

function tidy(total: number | undefined): number | undefined {
  return total === undefined ? undefined : tidyTotal(total);
}

export const ACCOUNT_FAMILIES: Family[] = familiesOf(accounts, [
  counter(
    "allocation_seconds_total",
    "Time for which the container held the device, in whole-device equivalents.",
    ({ item }) => tidy(item.seconds),
  ),
  counter("allocation_idle_seconds_total", "The part of that time in which its pod did no work there.", ({ item }) =>
    tidy(item.idleSeconds),
  ),
  counter(
    "allocation_unmeasured_seconds_total",
    "The part of that time in which its pod's work could not be measured.",
    ({ item }) => tidy(item.unmeasuredSeconds),
  ),
  counter(
    "allocation_energy_joules_total",
    "The energy of the part of the device that the container held, used or not.",
    ({ item }) => tidy(item.energyJoules),
  ),
]);
