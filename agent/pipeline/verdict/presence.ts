import { counted } from "../../../common/text/format.ts";
import type { Device } from "../../model/device.ts";
import type { Bus, BusDevice } from "../../model/pci.ts";
import type { SourceStatus } from "../../model/snapshot.ts";
import type { Facts } from "../../model/source.ts";
import type { VendorTraits } from "../../model/vendor-traits.ts";
import { type Census, takeCensus } from "./census.ts";
import { type Absentee, type Condition, isAwaited } from "./condition.ts";
import type { NodeMemory } from "./memory.ts";

export interface Presence extends Pick<Condition, "absentees" | "absentDrivers" | "unreadable" | "blindSpots"> {
  /** By vendor, for those that should have devices here. */
  expected: Record<string, number>;
}

export interface PresenceInput {
  vendors: readonly VendorTraits[];
  facts: Facts;
  bus: Bus | undefined;
  sources: readonly SourceStatus[];
  memory: NodeMemory;
  /** `--expect-devices`. */
  configured: number | undefined;
}

interface Roll {
  vendor: VendorTraits;
  status: SourceStatus | undefined;
  listed: Device[];
  census: Census;
}

function rollOf(vendor: VendorTraits, { facts, bus, sources, memory }: PresenceInput): Roll {
  const { name, deviceSource = name } = vendor;
  const listed = facts.devices.map(({ device }) => device).filter((device) => device.vendor === name);
  const { ids: granted = [], allocatable = 0 } = facts.grantedDevices.find((one) => one.vendor === name) ?? {};
  const most = memory.mostDevices[name] ?? 0;
  const census = takeCensus(name, { listed, bus, granted, allocatable, most });
  if (census.installed > most) {
    memory.mostDevices[name] = census.installed;
    memory.hasChanged = true;
  }
  return { vendor, status: sources.find(({ source }) => source === deviceSource), listed, census };
}

/** The flag overrules every witness. It names no vendor, so what is lacking goes to those whose witnesses lack some. */
function applyConfigured(rolls: readonly Roll[], configured: number): void {
  let lacking = configured - rolls.reduce((sum, { listed }) => sum + listed.length, 0);
  for (const { census, listed } of rolls) {
    const own = Math.max(0, Math.min(lacking, census.expected - listed.length));
    census.expected = listed.length + own;
    census.evidence.unshift(`--expect-devices is ${configured}`);
    lacking -= own;
  }
  const likeliest = rolls.find(({ census }) => census.expected > 0) ?? rolls[0];
  if (likeliest && lacking > 0) likeliest.census.expected += lacking;
}

function whyUnlisted({ unreachable, driver }: BusDevice): string {
  if (unreachable) return "it does not answer on the PCI bus";
  return driver === "own" ? "it is on the PCI bus, and the driver does not list it" : "the driver did not take it up";
}

function absenteesOf({ vendor, listed, census }: Roll, memory: NodeMemory): Absentee[] {
  const missing = census.expected - listed.length;
  const evidence = [`the driver lists ${listed.length}`, ...census.evidence];
  const tally = `${listed.length} of ${census.expected} ${vendor.title} devices are there`;
  const gone = [...memory.devices.values()].filter(
    (known) => known.vendor === vendor.name && !listed.some(({ uuid }) => uuid === known.uuid),
  );
  if (census.unlisted.length === missing) {
    return census.unlisted.map((card) => {
      const known = gone.find(({ place }) => place === card.address);
      return {
        vendor: vendor.name,
        device: card.address,
        uuid: known?.uuid,
        summary: `The device at ${card.address}${known ? `, formerly ${known.device},` : ""} is missing: ${tally}.`,
        evidence: [whyUnlisted(card), ...evidence],
        action: "reboot",
      };
    });
  }
  const formerly = gone.map(({ device, place }) => `${device} was at ${place}`);
  // A card that a reboot has not brought onto the bus will not come with another one.
  const action = gone.length > 0 || census.unlisted.length > 0 ? "reboot" : "service";
  return [{ vendor: vendor.name, summary: `Only ${tally}.`, evidence: [...evidence, ...formerly], action }];
}

/** For a vendor that should have devices and lists none. That is a fault of the node only where the bus proves it. */
function judgeEmptyList(roll: Roll, { bus, memory }: PresenceInput, presence: Presence): void {
  const { vendor, status, census } = roll;
  const devices = counted(census.expected, `${vendor.title} device`);
  const isUnbound = census.unlisted.length > 0 && census.unlisted.every(({ driver }) => driver !== "own");
  const summary = isUnbound
    ? `No driver is loaded for ${devices}.`
    : `${devices} should be here, and none can be read.`;
  const evidence = [...census.evidence, ...(status?.detail ? [status.detail] : [])];
  presence.absentDrivers.push({ vendor: vendor.name, summary, evidence, isUnbound });

  const wasSeen = [...memory.devices.values()].some((known) => known.vendor === vendor.name);
  const hasNoCard = bus !== undefined && bus.addresses.size > 0 && census.unlisted.length + census.hidden === 0;
  const areUnreachable = census.unlisted.length > 0 && census.unlisted.every(({ unreachable }) => unreachable);
  if ((hasNoCard && !wasSeen) || areUnreachable) presence.absentees.push(...absenteesOf(roll, memory));
}

function judge(roll: Roll, input: PresenceInput, presence: Presence): void {
  const { vendor, status, listed, census } = roll;
  if (census.expected > 0) presence.expected[vendor.name] = census.expected;
  if (census.hidden > 0) {
    const summary = `This container or job was not given ${counted(census.hidden, `${vendor.title} device`)} of the node.`;
    presence.blindSpots.push({ source: "pci", summary, fix: "Run it on the host, or give it every device." });
  }
  const awaited = input.sources.find((one) => isAwaited(one) && (one === status || one.source === "pci"));
  if (awaited) presence.unreadable.push(`The ${awaited.source} source has not answered yet.`);
  else if (listed.length === 0 && census.expected > 0) judgeEmptyList(roll, input, presence);
  else if (listed.length < census.expected) presence.absentees.push(...absenteesOf(roll, input.memory));
  else if (listed.length === 0 && status?.state === "failed" && !input.bus?.addresses.size) {
    // With a readable bus that shows none of its cards, a vendor's broken tool is only a leftover.
    presence.unreadable.push(`The ${status.source} source has failed: ${status.detail}.`);
  }
}

/** Whether every device that should be there is. */
export function judgePresence(input: PresenceInput): Presence {
  const rolls = input.vendors.map((vendor) => rollOf(vendor, input));
  if (input.configured !== undefined) applyConfigured(rolls, input.configured);
  const presence: Presence = { expected: {}, absentees: [], absentDrivers: [], unreadable: [], blindSpots: [] };
  for (const roll of rolls) judge(roll, input, presence);

  const isUnexplained = presence.unreadable.length + presence.absentDrivers.length === 0;
  if (input.facts.devices.length === 0 && isUnexplained && input.configured !== 0) {
    // A node whose only card is dead looks just like a node that never had one.
    const isElsewhere = rolls.some(({ census }) => census.setAside + census.hidden > 0);
    presence.unreadable.push(
      isElsewhere
        ? "Every accelerator is passed to a VM, excluded, or outside this container."
        : "No accelerator was found. If that is right, pass --expect-devices 0.",
    );
  }
  return presence;
}
