import type {
  Activity,
  Device,
  DeviceIdentity,
  DeviceReadings,
  DeviceSample,
  DeviceSupplement,
  Throughput,
} from "../../model/device.ts";
import type { EveryField } from "../../model/every-field.ts";
import type { Facts } from "../../model/source.ts";
import { withinBounds } from "./bounds.ts";

const MAX_DEVICES = 1024;

/**
 * Lists every device seen so far, once and in order: with its supplements when it is up, without readings when not.
 * Readings that cannot be true are left out.
 */
export type Roster = (facts: Facts) => DeviceSample[];

export function createRoster(): Roster {
  const seen = new Map<string, DeviceSample>();
  const vendors: string[] = [];

  return ({ devices, supplements }) => {
    const listed = new Map<string, DeviceSample>();
    for (const reported of devices) {
      const sample = distinct(reported, seen.get(reported.device.uuid)?.device);
      const { uuid, vendor, up, downReason } = sample.device;
      if (listed.has(uuid)) continue;
      if (!vendors.includes(vendor)) vendors.push(vendor);
      listed.set(uuid, up ? sample : down(sample, downReason));
      if (seen.size < MAX_DEVICES || seen.has(uuid)) seen.set(uuid, sample);
    }
    for (const supplement of supplements) {
      const sample = listed.get(supplement.uuid);
      if (sample?.device.up)
        listed.set(supplement.uuid, { at: sample.at, device: supplemented(sample.device, supplement) });
    }
    for (const [uuid, sample] of seen) {
      if (listed.has(uuid)) continue;
      if (devices.some(({ device }) => replaces(device, sample.device))) seen.delete(uuid);
      else listed.set(uuid, down(sample, sample.device.downReason ?? whyUnlisted(sample.device, devices)));
    }
    const bounded = [...listed.values()].map(({ at, device }) => ({ at, device: withinBounds(device) }));
    return bounded.sort(
      ({ device: a }, { device: b }) => vendors.indexOf(a.vendor) - vendors.indexOf(b.vendor) || a.index - b.index,
    );
  };
}

/** The UUID is every view's key, and a placeholder can repeat between vendors. The first to be seen keeps it. */
function distinct(sample: DeviceSample, owner: Device | undefined): DeviceSample {
  const { uuid, vendor, card } = sample.device;
  if (!owner || owner.vendor === vendor) return sample;
  const own = `${uuid}-${vendor}`;
  return { at: sample.at, device: { ...sample.device, uuid: own, card: card === uuid ? own : card } };
}

function whyUnlisted({ device: name, pciBusId }: Device, listed: readonly DeviceSample[]): string {
  const reason = `its driver or tool no longer reports it${pciBusId ? ` (PCI ${pciBusId})` : ""}`;
  return listed.some(({ device }) => device.device === name)
    ? `${reason}; the name ${name} now belongs to another device`
    : reason;
}

/** Another identity in the same slot: a swapped card, or one whose real UUID has become readable. */
function replaces(device: Device, gone: Device): boolean {
  if (device.vendor !== gone.vendor) return false;
  return gone.pciBusId === undefined ? device.device === gone.device : device.pciBusId === gone.pciBusId;
}

/** The fields of a device that are neither its identity nor readings. Each is kept or dropped when it goes down. */
type DeviceState = Omit<Device, keyof DeviceIdentity | keyof DeviceReadings>;

function down({ at, device }: DeviceSample, downReason: string | undefined): DeviceSample {
  const state: EveryField<DeviceState> = {
    up: false,
    downReason,
    downCause: device.downCause,
    recoveryAction: device.up ? undefined : device.recoveryAction,
    counters: { xidErrors: device.counters.xidErrors },
    xidLastSeen: device.xidLastSeen,
    xidEvents: device.xidEvents,
    partitions: undefined,
    processes: undefined,
  };
  return { at, device: { ...identityOf(device), ...state } };
}

function identityOf(device: Device): EveryField<DeviceIdentity> {
  return {
    vendor: device.vendor,
    device: device.device,
    uuid: device.uuid,
    index: device.index,
    model: device.model,
    card: device.card,
    memoryKind: device.memoryKind,
    laneSource: device.laneSource,
    architecture: device.architecture,
    serial: device.serial,
    minor: device.minor,
    driverVersion: device.driverVersion,
    cudaVersion: device.cudaVersion,
    firmwareVersion: device.firmwareVersion,
    pciBusId: device.pciBusId,
    pciDeviceId: device.pciDeviceId,
    numaNode: device.numaNode,
    // Advice on getting lanes would mislead while the device gives no readings at all.
    laneHint: undefined,
  };
}

function supplemented(device: Device, supplement: DeviceSupplement): Device {
  const suppliesLanes = device.laneSource === "none" && (supplement.laneSource ?? "none") !== "none";
  const merged = {
    laneSource: suppliesLanes && supplement.laneSource ? supplement.laneSource : device.laneSource,
    laneHint: supplement.laneHint ?? (suppliesLanes ? undefined : device.laneHint),
    pcie: withThroughput(device.pcie, supplement.pcie),
    nvlink: withThroughput(device.nvlink, supplement.nvlink),
    partitions: device.partitions?.map((one) => withActivity(one, supplement.partitions?.[one.partition])),
  } satisfies Record<Exclude<keyof DeviceSupplement, "uuid" | keyof Activity>, unknown>;
  return { ...withActivity(device, supplement), ...merged };
}

function withActivity<T extends Activity>(own: T, extra: Activity | undefined): T {
  if (!extra) return own;
  const ownLanes = Object.entries(own.lanes ?? {}).filter(([, ratio]) => ratio !== undefined);
  const activity: EveryField<Activity> = {
    lanes: extra.lanes ? { ...extra.lanes, ...Object.fromEntries(ownLanes) } : own.lanes,
    smOccupancy: own.smOccupancy ?? extra.smOccupancy,
    graphicsEngineActive: own.graphicsEngineActive ?? extra.graphicsEngineActive,
  };
  return { ...own, ...activity };
}

function withThroughput(own: Throughput | undefined, extra: Throughput | undefined): Throughput | undefined {
  if (!extra) return own;
  const throughput: EveryField<Throughput> = {
    txBytesPerSecond: own?.txBytesPerSecond ?? extra.txBytesPerSecond,
    rxBytesPerSecond: own?.rxBytesPerSecond ?? extra.rxBytesPerSecond,
  };
  return { ...own, ...throughput };
}
