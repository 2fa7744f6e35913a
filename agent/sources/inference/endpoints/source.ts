import type { Clock } from "../../../../common/clock.ts";
import { within } from "../../../../common/deadline.ts";
import { counted } from "../../../../common/text/format.ts";
import type { EndpointSample } from "../../../model/endpoint.ts";
import type { Pod } from "../../../model/pod.ts";
import type { Note } from "../../../model/snapshot.ts";
import type { Facts, Source, SourceResult } from "../../../model/source.ts";
import { SLOW_TIER_MS } from "../../../model/source.ts";
import { isLoopback } from "../discovery/sockets.ts";
import type { Discovery } from "../discovery/source.ts";
import { haveSameItems } from "../same-items.ts";
import { Departures, type Placed } from "./departures.ts";
import { Proxies } from "./proxies.ts";
import { Roster } from "./roster.ts";
import { MAX_ENDPOINTS } from "./settings.ts";
import type { Target } from "./target.ts";
import { hostOf, portOf } from "./urls.ts";
import { Watcher } from "./watcher.ts";

const FIRST_READING_MS = 250;
const FIRST_LOOK_MS = 5000;
export const MAX_KEPT_BYTES = 32 * 1024 * 1024;
const UNKEPT = `its series are left out of /metrics/endpoints, where all bodies together may take ${MAX_KEPT_BYTES >> 20} MiB`;

export interface EndpointOptions {
  configured: readonly Target[];
  discovery: Discovery;
  isDiscovering: boolean;
  intervalMs: number;
  clock: Clock;
}

/**
 * Reads every endpoint on a timer of its own, so that a round only collects the latest readings and no endpoint can
 * hold it up. It also reports the listeners, since it knows what came of contacting them.
 */
export class Endpoints implements Source {
  readonly name = "endpoints";
  readonly phase = "endpoints";
  readonly #options: EndpointOptions;
  readonly #roster: Roster;
  readonly #proxies = new Proxies();
  readonly #departures = new Departures();
  readonly #started = new WeakSet<Watcher>();
  readonly #unkept = new WeakSet<EndpointSample>();
  readonly #createdAt = performance.now();
  #pods: readonly Pod[] = [];
  #timer: NodeJS.Timeout | undefined;
  #locatedAt = -Infinity;
  #locating: Promise<void> | undefined;
  /** What the roster, the proxies and the result were last built from. */
  #proxyInputs: unknown[] = [];
  #rosterInputs: unknown[] = [];
  #resultInputs: unknown[] = [];
  #result: SourceResult = { state: "ok" };
  #closed = false;

  constructor(options: EndpointOptions) {
    this.#options = options;
    this.#roster = new Roster(options.configured, (target) => new Watcher(target, options.intervalMs, options.clock));
  }

  sample(known: Facts): SourceResult | Promise<SourceResult> {
    const isFirst = this.#timer === undefined;
    this.#timer ??= setInterval(() => {
      for (const watcher of this.#roster.watchers) {
        if (this.#started.has(watcher)) void watcher.poll();
      }
    }, this.#options.intervalMs).unref();
    this.#pods = known.pods;
    this.#locate(known);
    if (isFirst && this.#locating) return within(this.#locating, 4 * FIRST_READING_MS).then(() => this.#collect());
    return this.#collect();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#roster.close();
  }

  /** With discovery off, a named endpoint on this node still needs its process, to be tied to its devices. */
  #locate(known: Facts): void {
    const { isDiscovering, discovery, configured, clock } = this.#options;
    if (isDiscovering || this.#locating || clock.now() - this.#locatedAt < SLOW_TIER_MS) return;
    this.#locatedAt = clock.now();
    const done = (): void => {
      this.#locating = undefined;
    };
    // Without /proc the endpoints are read all the same.
    this.#locating = discovery
      .locate(
        configured.map(({ urls }) => portOf(urls[0])),
        known,
      )
      .then(done, done);
  }

  #collect(): SourceResult | Promise<SourceResult> {
    if (this.#closed) return this.#result;
    this.#updateRoster();
    const fresh = this.#roster.watchers.filter((watcher) => !this.#started.has(watcher) && this.#mayStart(watcher));
    if (fresh.length === 0) return this.#report();
    for (const watcher of fresh) this.#started.add(watcher);
    return within(Promise.all(fresh.map((watcher) => watcher.poll())), FIRST_READING_MS).then(() => {
      if (!this.#closed) this.#updateRoster();
      return this.#report();
    });
  }

  /** What may be asked of a local server depends on how it was started, so the first look at the node is waited for. */
  #mayStart({ url }: Watcher): boolean {
    const { discovery } = this.#options;
    const isLocal = isLoopback(hostOf(url)) || url.hostname === "localhost";
    return !isLocal || discovery.hasLooked || performance.now() - this.#createdAt > FIRST_LOOK_MS;
  }

  #updateRoster(): void {
    const { discovery, clock } = this.#options;
    const inputs = (): unknown[] => [
      discovery.survey,
      ...this.#roster.watchers.flatMap(({ peer, dismissed }) => [peer, dismissed]),
    ];
    if (haveSameItems(inputs(), this.#rosterInputs)) return;
    for (const watcher of this.#roster.update(discovery.survey)) {
      const isMissed = !this.#proxies.serverOf.has(watcher) && !isStartedOnDemand(watcher);
      const sample = isMissed ? watcher.end() : undefined;
      if (sample) this.#departures.add({ sample, podUid: watcher.entry?.pod?.uid }, clock.now());
    }
    this.#rosterInputs = inputs();
  }

  /** One sample for each server, and for each engine that has lately gone. */
  #samples(): EndpointSample[] {
    const { watchers } = this.#roster;
    const current = watchers.map((watcher) => watcher.current());
    if (!haveSameItems(current, this.#proxyInputs)) this.#proxies.update(watchers);
    this.#proxyInputs = current;
    const live: Placed[] = [];
    for (const [index, watcher] of watchers.entries()) {
      const sample = current[index];
      const isUnloaded = sample?.endpoint.failure === "gone" && isStartedOnDemand(watcher);
      if (sample && !isUnloaded && !this.#proxies.serverOf.has(watcher)) {
        live.push({ sample, podUid: watcher.entry?.pod?.uid });
      }
    }
    return this.#departures.beside(live, this.#pods, this.#options.clock.now());
  }

  #report(): SourceResult {
    const { watchers, listeners } = this.#roster;
    const samples = this.#samples();
    const warming = watchers.some((watcher) => watcher.warming);
    const unanswered = watchers.filter((watcher) => !watcher.current() && !watcher.dismissed).length;
    const inputs = [listeners, warming, unanswered, this.#proxies.serverOf.size, ...samples];
    if (haveSameItems(inputs, this.#resultInputs)) return this.#result;
    this.#resultInputs = inputs;

    const endpoints = samples.map(({ endpoint }) => endpoint);
    const down = endpoints.filter(({ up }) => !up);
    const explained = endpoints.filter(({ up, fix }) => !up || fix !== undefined);
    const named = down.find(({ origin }) => origin === "configured");
    const summary = [
      counted(samples.length, "endpoint"),
      down.length > 0 && `${down.length} down`,
      unanswered > 0 && `${unanswered} more not read yet`,
    ];
    this.#result = {
      state: named || this.#roster.isFull ? "degraded" : "ok",
      detail: summary.filter(Boolean).join(", "),
      notes: [
        ...this.#limitNotes(),
        ...this.#proxyNotes(),
        ...this.#dropLargeBodies(samples),
        ...explained.map(({ endpoint, detail, fix }) => ({ detail: `${endpoint}: ${detail}`, fix })),
      ],
      facts: { endpoints: samples, listeners: this.#options.isDiscovering ? listeners : [] },
      warming,
    };
    return this.#result;
  }

  #proxyNotes(): Note[] {
    return Array.from(this.#proxies.serverOf, ([proxy, server]) => ({
      detail: `${proxy.current()?.endpoint.endpoint} passes on the figures of ${server}, which are counted once`,
    }));
  }

  /** Lets go of the largest bodies until the rest fit. */
  #dropLargeBodies(samples: readonly EndpointSample[]): Note[] {
    let total = 0;
    for (const sample of samples.toSorted((a, b) => (a.body?.length ?? 0) - (b.body?.length ?? 0))) {
      total += sample.body?.length ?? 0;
      if (total <= MAX_KEPT_BYTES) continue;
      sample.body = undefined;
      this.#unkept.add(sample);
    }
    return samples
      .filter((sample) => this.#unkept.has(sample))
      .map(({ endpoint }) => ({ detail: `${endpoint.endpoint}: ${UNKEPT}` }));
  }

  #limitNotes(): Note[] {
    const { repeats, isFull } = this.#roster;
    const notes: Note[] = repeats.map((label) => ({
      detail: `${label} is the same server as another --endpoint, and is read once`,
    }));
    if (isFull) {
      notes.push({
        detail: `only ${MAX_ENDPOINTS} endpoints are read`,
        fix: "Name those that matter with --endpoint.",
      });
    }
    return notes;
  }
}

function isStartedOnDemand({ entry }: Watcher): boolean {
  return entry?.listener.owner?.isStartedOnDemand ?? false;
}
