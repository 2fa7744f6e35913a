import type { Device } from "../../model/device.ts";
import type { SwitchErrors, UnlistedDevice } from "../../model/health.ts";
import type { NodeState } from "../../model/node-state.ts";
import type { Bus } from "../../model/pci.ts";
import type { Snapshot, SourceStatus } from "../../model/snapshot.ts";
import type { Facts } from "../../model/source.ts";
import type { VendorTraits } from "../../model/vendor-traits.ts";
import { BOOT_SECONDS, type Condition, type Errors } from "./condition.ts";
import { ErrorLedger } from "./errors.ts";
import { linkTroubles, portTroubles, unreadLinks } from "./links.ts";
import { NodeMemory } from "./memory.ts";
import { judgePresence } from "./presence.ts";
import { Recurrence } from "./recurrence.ts";

export interface ExaminerOptions {
  intervalMs: number;
  /** Those whose devices are counted. */
  vendors?: readonly VendorTraits[];
  /** `--expect-devices`. */
  expectedDevices?: number;
  /** Hears what has to be stored, whenever that changes. */
  keep?: (state: NodeState) => void;
}

/** Called once a round, before the rules. Returns the snapshot with the XIDs of every source, and the node's condition. */
export type Examiner = (snapshot: Snapshot, facts: Facts) => { snapshot: Snapshot; condition: Condition };

function xidTotals({ records }: Errors): Pick<UnlistedDevice, "xidErrors" | "xidLastSeen"> {
  const xidErrors: Record<string, number> = {};
  const xidLastSeen: Record<string, number> = {};
  for (const { code, count, lastSeen } of records) {
    xidErrors[code] = (xidErrors[code] ?? 0) + count;
    xidLastSeen[code] = Math.max(xidLastSeen[code] ?? 0, lastSeen);
  }
  return { xidErrors, xidLastSeen };
}

function withXids(device: Device, gpuErrors: readonly Errors[]): Device {
  const errors = gpuErrors.find(({ uuid }) => uuid === device.uuid);
  if (!errors?.records.length) return device;
  const { xidErrors, xidLastSeen } = xidTotals(errors);
  return { ...device, counters: { ...device.counters, xidErrors }, xidLastSeen };
}

function unlistedDevices(gpuErrors: readonly Errors[], devices: readonly Device[]): UnlistedDevice[] {
  return gpuErrors
    .filter(({ uuid }) => !devices.some((device) => device.uuid === uuid))
    .map((errors) => ({ vendor: "nvidia", device: errors.device, uuid: errors.uuid, ...xidTotals(errors) }));
}

function switchTotals(switchErrors: readonly Errors[]): SwitchErrors[] {
  return switchErrors.flatMap(({ place, records }) =>
    records.map(({ code, fatal = false, count }) => ({ pciBusId: place, sxid: code, fatal, count })),
  );
}

/** A source that fails as a whole gives its own cause as every device's reason. A lack of rights is no fault either. */
function isUnreached({ up, downReason = "" }: Device, sources: readonly SourceStatus[]): boolean {
  if (up) return false;
  return downReason.includes("NO_PERMISSION") || sources.some(({ detail }) => detail === downReason);
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function createExaminer({ intervalMs, vendors = [], expectedDevices, keep }: ExaminerOptions): Examiner {
  const memory = new NodeMemory();
  const ledger = new ErrorLedger(memory, intervalMs);
  const recurrence = new Recurrence();
  let bus: Bus | undefined;

  return (snapshot, facts) => {
    const { devices, sources, at } = snapshot;
    const [state] = facts.state;
    if (state) memory.follow(state);
    // Without the bus, a card that was passed to a VM would seem missing, so a failed reading leaves the last one in force.
    bus = facts.bus[0] ?? bus;

    const listed = new Set(facts.devices.map(({ device }) => device.uuid));
    const unlisted = new Set(devices.filter(({ up, uuid }) => !up && !listed.has(uuid)).map(({ uuid }) => uuid));
    const unreached = new Set(devices.filter((device) => isUnreached(device, sources)).map(({ uuid }) => uuid));
    // When a whole list is gone, it is the driver that cannot be read, which says nothing about one device.
    const isLost = ({ up, uuid, downCause }: Device): boolean =>
      !up && !downCause && !unreached.has(uuid) && (listed.has(uuid) || listed.size > 0);
    ledger.post(snapshot, facts.kernelLog[0], isLost);

    const network = sources.find(({ source }) => source === "network");
    // No adapter at all means that they have vanished only if the bus shows that we look at the right /sys.
    const isComplete =
      (network?.state === "absent" && bus !== undefined) || (network?.state === "ok" && !network.notes);
    const ports = { ports: facts.networkPorts, isComplete, bus };
    const { expected, ...presence } = judgePresence({
      vendors,
      facts,
      bus,
      sources,
      memory,
      configured: expectedDevices,
    });
    const condition: Condition = {
      ...presence,
      gpuErrors: ledger.byDevice("xid", devices),
      switchErrors: ledger.byDevice("sxid", []),
      linkTroubles: linkTroubles(devices, memory, recurrence, at),
      portTroubles: portTroubles(ports, memory, recurrence, at),
      blindSpots: [...presence.blindSpots, ...unreadLinks(devices, facts.networkPorts, memory)],
      unlisted,
      unreached,
      isBooting: (snapshot.host.uptimeSeconds ?? BOOT_SECONDS) < BOOT_SECONDS,
    };

    // Until the stored state has been read, storing would overwrite it.
    if (state && memory.hasChanged) {
      memory.hasChanged = false;
      keep?.(memory.toState());
    }
    return {
      condition,
      snapshot: {
        ...snapshot,
        devices: devices.map((device) => withXids(device, condition.gpuErrors)),
        expectedDevices: expected,
        unlistedDevices: unlessEmpty(unlistedDevices(condition.gpuErrors, devices)),
        switchErrors: unlessEmpty(switchTotals(condition.switchErrors)),
        networkPorts: unlessEmpty(facts.networkPorts),
      },
    };
  };
}
