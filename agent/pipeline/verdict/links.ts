// NVLinks and network ports. Many of both are down by design, so one counts as lost only against some proof that it
// should be up.
import { counted } from "../../../common/text/format.ts";
import type { Device } from "../../model/device.ts";
import type { BlindSpot, NetworkPort } from "../../model/health.ts";
import type { Bus } from "../../model/pci.ts";
import { isFabricStarting, type LinkTrouble, type PortTrouble } from "./condition.ts";
import type { NodeMemory } from "./memory.ts";
import type { Recurrence } from "./recurrence.ts";

/** The models that sit on a board which connects all their links. A PCIe card has as many as its bridges give it. */
const LINKS_ON_BOARD: readonly (readonly [model: RegExp, links: number])[] = [
  [/\bA100.SXM/, 12],
  [/\bH100 (?:SXM|\d+GB HBM)|\bH200$|\bG?B[23]00\b/, 18],
];
const GPUS_OF_SMALLEST_BOARD = 4;

/** The link corrects flit, symbol and ECC errors by itself, and a healthy one has some. */
const NVLINK_FAULTS = ["replay", "recovery", "crc_data", "malformed", "overrun", "receive", "integrity"];
const PORT_FAULTS = [
  "link_downed",
  "link_error_recovery",
  "local_link_integrity_errors",
  "excessive_buffer_overrun_errors",
];

/** `undefined` where the number says nothing: MIG turns the links off, and a link may have failed to answer. */
function linksUpOf({ nvlink, partitions }: Device): number | undefined {
  return partitions || nvlink?.states?.includes("unknown") ? undefined : nvlink?.linksUp;
}

function shortOfBoard(device: Device, linksUp: number, devices: readonly Device[]): string | undefined {
  const [, full] = LINKS_ON_BOARD.find(([model]) => model.test(device.model ?? "")) ?? [];
  // Switches connect all GPUs alike, so there the peers are a measure for any model.
  if (full === undefined ? !device.fabric : linksUp >= full) return undefined;
  const peers = devices.filter(({ model }) => model === device.model);
  const mostOfPeers = Math.max(...peers.map((peer) => linksUpOf(peer) ?? 0));
  if (mostOfPeers > linksUp) return `${linksUp} links are up, and ${mostOfPeers} on its peers`;
  if (full === undefined) return undefined;
  // A VM with one GPU has no links. Without switches, each link goes to one peer, and is down when that peer is in
  // another VM or in MIG mode.
  const linkedPeers = peers.filter((peer) => !peer.partitions).length;
  const hasPartOfBoard = !device.fabric && linkedPeers > 1 && linkedPeers < GPUS_OF_SMALLEST_BOARD;
  return linksUp === 0 || hasPartOfBoard ? undefined : `${linksUp} links are up, of the ${full} that this model has`;
}

function lostLinks(device: Device, devices: readonly Device[], memory: NodeMemory): string[] {
  const known = memory.meet(device);
  const linksUp = linksUpOf(device);
  const mostLinksUp = device.partitions ? undefined : Math.max(known.mostLinksUp ?? 0, linksUp ?? 0) || undefined;
  if (mostLinksUp !== known.mostLinksUp) {
    known.mostLinksUp = mostLinksUp;
    memory.hasChanged = true;
  }
  if (linksUp === undefined) return [];
  if (linksUp < (mostLinksUp ?? 0)) return [`${linksUp} links are up, and ${mostLinksUp} were earlier in this boot`];
  // Links train while the fabric starts, and the fabric has a finding of its own.
  const shortfall = isFabricStarting(device) ? undefined : shortOfBoard(device, linksUp, devices);
  return shortfall ? [shortfall] : [];
}

function failedRecoveries(device: Device, memory: NodeMemory): string[] {
  if (device.counters.nvlinkErrors?.recovery_failed === undefined) return [];
  const known = memory.meet(device);
  const byLink = Object.values(device.nvlink?.errorsByLink ?? {});
  const failed = byLink.reduce((sum, errors) => sum + (errors.recovery_failed ?? 0), 0);
  // The driver's count falls when the GPU is reset.
  if (known.failedRecoveries === undefined || failed < known.failedRecoveries) {
    known.failedRecoveries = failed;
    memory.hasChanged = true;
  }
  const added = failed - known.failedRecoveries;
  return added > 0 ? [`a link failed to recover ${counted(added, "time")}`] : [];
}

export function linkTroubles(
  devices: readonly Device[],
  memory: NodeMemory,
  recurrence: Recurrence,
  at: number,
): Map<string, LinkTrouble> {
  const troubles = new Map<string, LinkTrouble>();
  // On a board without switches, a GPU in MIG mode takes its peers' links to it down too.
  const isSmallBoard = devices.filter(({ nvlink }) => nvlink).length <= GPUS_OF_SMALLEST_BOARD;
  const hasPartitions = devices.some(({ partitions, nvlink }) => partitions && nvlink?.linksUp === 0);
  for (const device of devices) {
    if (!device.up || !device.nvlink) continue;
    const lost = lostLinks(device, devices, memory);
    const isExplained = isSmallBoard && hasPartitions && !device.fabric;
    const losses = [...(isExplained ? [] : lost), ...failedRecoveries(device, memory)];
    const recurring = recurrence.among(device.uuid, device.counters.nvlinkErrors, NVLINK_FAULTS, at);
    if (losses.length > 0 || recurring.length > 0) troubles.set(device.uuid, { losses, recurring });
  }
  return troubles;
}

export interface PortFacts {
  ports: readonly NetworkPort[];
  /** Whether `ports` is all that there is. Otherwise a port that is not among them has not vanished. */
  isComplete: boolean;
  bus: Bus | undefined;
}

export function portTroubles(
  { ports, isComplete, bus }: PortFacts,
  memory: NodeMemory,
  recurrence: Recurrence,
  at: number,
): PortTrouble[] {
  const troubles: PortTrouble[] = [];
  const names = new Set<string>();
  for (const port of ports) {
    const name = `${port.adapter}/${port.port}`;
    names.add(name);
    if (port.state === "active" && !port.role && !memory.ports.has(name)) {
      memory.ports.set(name, { name, address: port.pciBusId });
      memory.hasChanged = true;
    }
    if (!memory.ports.has(name) || port.state === undefined) continue;
    const recurring = recurrence.among(name, port.errors, PORT_FAULTS, at);
    if (port.state !== "active") troubles.push({ name, port, trouble: "down", recurring });
    else if (recurring.length > 0) troubles.push({ name, port, trouble: "flapping", recurring });
  }
  for (const { name, address } of isComplete ? memory.ports.values() : []) {
    if (names.has(name)) continue;
    // An adapter gets another name when udev renames it, or when its ports are bonded.
    if (address !== undefined && ports.some(({ pciBusId }) => pciBusId === address)) continue;
    const isOnBus = address !== undefined && bus?.addresses.has(address);
    troubles.push({ name, trouble: isOnBus ? "moved" : "vanished", recurring: [] });
  }
  return troubles;
}

/** The links and ports that have been up and no longer tell their state, so that their loss would raise nothing. */
export function unreadLinks(
  devices: readonly Device[],
  ports: readonly NetworkPort[],
  memory: NodeMemory,
): BlindSpot[] {
  const gpus = devices
    .filter(
      (gpu) => gpu.up && memory.devices.get(gpu.uuid)?.mostLinksUp && !gpu.partitions && linksUpOf(gpu) === undefined,
    )
    .map(({ device }) => device);
  const portNames = ports
    .filter(({ state }) => state === undefined)
    .map(({ adapter, port }) => `${adapter}/${port}`)
    .filter((name) => memory.ports.has(name));
  const spots: BlindSpot[] = [];
  if (gpus.length > 0)
    spots.push({ source: "nvml", summary: `Not every NVLink of ${gpus.join(", ")} tells its state.` });
  if (portNames.length > 0) {
    spots.push({ source: "network", summary: `The state of the RDMA port ${portNames.join(", ")} cannot be read.` });
  }
  return spots;
}
