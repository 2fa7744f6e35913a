import { type Finding, SEVERITIES } from "../../../agent/model/finding.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { plus, times } from "../../../agent/pipeline/join/arithmetic.ts";
import { cardReader } from "../../../agent/pipeline/join/cards.ts";
import { maxAgeMs } from "../../../common/clock.ts";
import { DeviceAccount, type DeviceUse } from "./device-account.ts";
import { limitsOf, meanDevice } from "./findings.ts";
import { larger, Mean, Means } from "./mean.ts";
import { type IsOwn, type Presence, presencesOf } from "./presence.ts";
import { Timeline } from "./timeline.ts";

/** What a job used of the devices. */
export interface Use {
  /** Absent unless it is known for every device that the job used. */
  energyJoules?: number;
  /** The most that it held on all its devices at one time. */
  peakMemoryBytes?: number;
  meanMemoryBytes?: number;
  /** The time that readings cover. */
  measuredSeconds: number;
  /** The part of that at the start for which the first reading stands, when the job was on a device by then. */
  estimatedSeconds: number;
  devices: DeviceUse[];
  /** Worst first. */
  findings: Finding[];
}

interface Reading {
  snapshot: Snapshot;
  presences: Map<string, Presence>;
  /** By the UUID of each of a card's dies. */
  cardWatts: Map<string, number | undefined>;
}

/**
 * Adds up what some processes use over a series of snapshots. It does no I/O, and its memory does not grow with time.
 * The change between two readings came at an unknown moment, so each of them stands for half of the time between them.
 */
export class Usage {
  readonly timeline = new Timeline();
  readonly #readCards = cardReader();
  readonly #accounts = new Map<string, DeviceAccount>();
  readonly #findings = new Map<string, Finding>();
  readonly #memory = new Mean();
  readonly #host = new Means<"cpuUtilization" | "cpuIowait" | "cpuBusiest">();
  #peakMemoryBytes: number | undefined;
  #measuredSeconds = 0;
  #estimatedSeconds = 0;
  #uncoveredSince: number | undefined;
  #firstTime: number | undefined;
  #last: Reading | undefined;

  /** For a job that may start before the devices are first read. That reading then stands for the time since `at`. */
  beginAt(at: number): void {
    this.#uncoveredSince = at;
  }

  add(snapshot: Snapshot, isOwn: IsOwn): void {
    if (!this.#last && snapshot.devices.length === 0) return;
    const last = this.#last && this.#reaches(this.#last, snapshot.at) ? this.#last : undefined;
    const cards = this.#readCards(snapshot.devices, last === undefined);
    const halfJoules = new Map<string, number | undefined>();
    const reading: Reading = { snapshot, presences: presencesOf(snapshot.devices, cards, isOwn), cardWatts: new Map() };
    for (const { slots, energyJoules, powerWatts } of cards) {
      for (const { uuid } of slots) {
        halfJoules.set(uuid, times(energyJoules, 0.5));
        reading.cardWatts.set(uuid, powerWatts);
      }
    }
    const halfSeconds = last ? (snapshot.at - last.snapshot.at) / 2000 : 0;
    if (last) this.#count(last, halfSeconds, (uuid) => halfJoules.get(uuid));
    this.#count(reading, halfSeconds, (uuid) => halfJoules.get(uuid));
    if (!this.#last) this.#reachBack(reading);
    this.#last = reading;
    this.#firstTime ??= snapshot.time;
    this.timeline.add(snapshot.at, reading.presences);
    this.noteFindings(snapshot);
  }

  /** Lets the last reading stand until the job's end, which is less than one interval later. */
  endAt(at: number): void {
    const last = this.#last;
    if (!last || !this.#reaches(last, at)) return;
    const seconds = (at - last.snapshot.at) / 1000;
    this.#count(last, seconds, (uuid) => times(last.cardWatts.get(uuid), seconds));
  }

  /** Keeps the faults of the job's devices, and the limits that were found while it had a device to itself. */
  noteFindings({ findings }: Snapshot): void {
    for (const finding of findings) {
      const uuid = finding.uuid ?? "";
      if (!this.#accounts.has(uuid)) continue;
      if (finding.severity === "info" && this.#last?.presences.get(uuid)?.isShared !== false) continue;
      this.#findings.set(`${finding.kind} ${uuid}`, finding);
    }
  }

  result(): Use {
    const accounts = [...this.#accounts.values()].sort((a, b) => a.latest.index - b.latest.index);
    const devices = accounts.map((account) => account.use());
    const energies = devices.map((device) => device.energyJoules);
    return {
      energyJoules: energies.includes(undefined) ? undefined : energies.reduce(plus, undefined),
      peakMemoryBytes: this.#peakMemoryBytes,
      meanMemoryBytes: this.#memory.value,
      measuredSeconds: this.#measuredSeconds,
      estimatedSeconds: this.#estimatedSeconds,
      devices,
      findings: this.#allFindings(accounts),
    };
  }

  #reachBack(first: Reading): void {
    const { at, agent } = first.snapshot;
    const gapMs = at - (this.#uncoveredSince ?? at);
    if (gapMs <= 0 || gapMs > maxAgeMs(agent.intervalSeconds * 1000)) return;
    const seconds = gapMs / 1000;
    this.#count(first, seconds, (uuid) => times(first.cardWatts.get(uuid), seconds));
    if (first.presences.size > 0) this.#estimatedSeconds = seconds;
  }

  #allFindings(accounts: readonly DeviceAccount[]): Finding[] {
    if (!this.#last) return [];
    const devices = accounts.map((account) => meanDevice(account.latest, account.use()));
    const limits = limitsOf({ ...this.#last.snapshot, devices, host: this.#host.values }, this.#firstTime ?? 0);
    const findings = new Map(this.#findings);
    for (const limit of limits) findings.set(`${limit.kind} ${limit.uuid}`, limit);
    return [...findings.values()].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  }

  /** Nobody knows what ran during a pause of the sampler, so that time is left out. */
  #reaches({ snapshot }: Reading, at: number): boolean {
    return at >= snapshot.at && at - snapshot.at <= maxAgeMs(snapshot.agent.intervalSeconds * 1000);
  }

  #count({ snapshot, presences }: Reading, seconds: number, cardJoules: (uuid: string) => number | undefined): void {
    const listsProcesses = (uuid: string): boolean =>
      snapshot.devices.some((device) => device.uuid === uuid && device.processes !== undefined);
    const isWatched =
      snapshot.devices.some(({ processes }) => processes) && [...this.#accounts.keys()].every(listsProcesses);
    if (isWatched) this.#measuredSeconds += seconds;
    if (presences.size === 0) return;
    let memoryBytes: number | undefined;
    for (const [uuid, presence] of presences) {
      const account = this.#accounts.get(uuid) ?? new DeviceAccount(presence.device);
      this.#accounts.set(uuid, account);
      account.add(presence, seconds, cardJoules(uuid));
      memoryBytes = plus(memoryBytes, presence.memoryBytes);
    }
    this.#peakMemoryBytes = larger(this.#peakMemoryBytes, memoryBytes);
    this.#memory.add(memoryBytes, seconds);
    const { cpuUtilization, cpuIowait, cpuBusiest } = snapshot.host;
    this.#host.add({ cpuUtilization, cpuIowait, cpuBusiest }, seconds);
  }
}
