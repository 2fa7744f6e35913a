// Compares the devices that one vendor's driver lists with those that the bus, the kubelet and the past say there are.
import type { Device } from "../../model/device.ts";
import { type Bus, type BusDevice, pciAddress } from "../../model/pci.ts";

export interface Witnesses {
  /** What the vendor's driver lists now, up or down. */
  listed: readonly Device[];
  bus: Bus | undefined;
  /** The ids of the whole devices that the kubelet has given to pods. */
  granted: readonly string[];
  /** How many whole devices the kubelet may give to pods. */
  allocatable: number;
  /** The most devices that the node has had. */
  most: number;
}

export interface Census {
  /** How many devices the driver should list. */
  expected: number;
  /** In words, each witness that has more devices than the driver lists. */
  evidence: string[];
  /** The cards on the bus that the driver should list and does not. */
  unlisted: BusDevice[];
  /** Cards that are passed to a VM or left out on purpose. */
  setAside: number;
  /** Cards that may be fine, but were not given to this container. */
  hidden: number;
  /** The cards that the node has, whether or not they work, which is the number to remember. */
  installed: number;
}

/** A graphics card of another model that has no driver is there for the screen, beside the cards that do the work. */
function isOnlyForScreen(card: BusDevice, cards: readonly BusDevice[]): boolean {
  if (!card.isDisplay || card.driver === "own" || card.driver === "passthrough") return false;
  const working = cards.filter(({ driver }) => driver === "own");
  return working.length > 0 && (card.driver === "other" || working.every(({ model }) => model !== card.model));
}

/** An id that is the UUID of no listed device names one more device. Ids of other forms can only be counted. */
function grantedCount(granted: readonly string[], listed: readonly Device[]): number {
  const uuids = listed.map(({ uuid }) => uuid.toLowerCase());
  const strangers = granted.filter((id) => !uuids.includes(id) && uuids.every((uuid) => uuid.length === id.length));
  return Math.max(granted.length, listed.length + strangers.length);
}

export function takeCensus(vendor: string, { listed, bus, granted, allocatable, most }: Witnesses): Census {
  const all = bus?.accelerators.filter((card) => card.vendor === vendor) ?? [];
  const cards = all.filter((card) => !isOnlyForScreen(card, all));
  const addresses = cards.length > 0 ? listed.map(({ pciBusId }) => pciAddress(pciBusId)) : [];
  const others = cards.filter(({ address }) => !addresses.includes(address));
  const strays = addresses.filter((address) => !cards.some((card) => card.address === address));
  const virtualFunctions = strays.filter((address) => address !== undefined && bus?.addresses.has(address)).length;
  // A listed device without a usable address, such as a lost GPU, is one of the cards that seem to be unlisted.
  const unplaced = strays.length - virtualFunctions;

  const isPartlyGiven = bus?.partlyGiven.includes(vendor) ?? false;
  const inUse = others.filter(({ driver, setAside }) => driver !== "passthrough" && !setAside);
  const unlisted = inUse.filter(({ driver, unreachable }) => !isPartlyGiven || driver !== "own" || unreachable);
  const setAside = others.length - inUse.length;
  const hidden = inUse.length - unlisted.length;
  const present = listed.length - virtualFunctions + setAside + hidden;

  const onBus = listed.length + unlisted.length - unplaced;
  // The kubelet learns late that a card has been passed to a VM.
  const offered = allocatable - setAside;

  const counts: [count: number, witness: string][] = [
    [onBus, "the PCI bus has"],
    [Math.max(grantedCount(granted, listed), offered) - hidden, "the kubelet knows of"],
    [listed.length + most - present, "this node has had"],
  ];
  const higher = counts.filter(([count]) => count > listed.length);
  return {
    expected: Math.max(listed.length, ...counts.map(([count]) => count)),
    evidence: higher.map(([count, witness]) => `${witness} ${count}`),
    unlisted: unplaced > 0 && listed.length > 0 ? [] : unlisted,
    setAside,
    hidden,
    // Until the driver lists some, a card for the screen cannot be told from those that do the work.
    installed: listed.length > 0 ? present + Math.max(0, onBus - listed.length) : present,
  };
}
