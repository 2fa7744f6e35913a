import type { Clock } from "../../../../common/clock.ts";
import { within } from "../../../../common/deadline.ts";
import { counted } from "../../../../common/text/format.ts";
import type { EndpointSample } from "../../../model/endpoint.ts";
import type { Note } from "../../../model/snapshot.ts";
import type { Facts, Source, SourceResult } from "../../../model/source.ts";
import { SLOW_TIER_MS } from "../../../model/source.ts";
import type { Discovery } from "../discovery/source.ts";
import { MAX_ENDPOINTS } from "./configured.ts";
import { Roster } from "./roster.ts";
import { portOf } from "./urls.ts";
import { type Target, Watcher } from "./watcher.ts";

const FIRST_READING_MS = 250;
export const MAX_KEPT_BYTES = 32 * 1024 * 1024;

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
  readonly #started = new WeakSet<Watcher>();
  #timer: NodeJS.Timeout | undefined;
  #locatedAt = -Infinity;
  #locating: Promise<void> | undefined;
  /** What the roster and the result were last built from. */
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
      for (const watcher of this.#roster.watchers) void watcher.poll();
    }, this.#options.intervalMs).unref();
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
    const fresh = this.#roster.watchers.filter((watcher) => !this.#started.has(watcher));
    if (fresh.length === 0) return this.#report();
    for (const watcher of fresh) this.#started.add(watcher);
    return within(Promise.all(fresh.map((watcher) => watcher.poll())), FIRST_READING_MS).then(() => {
      if (!this.#closed) this.#updateRoster();
      return this.#report();
    });
  }

  #updateRoster(): void {
    const { survey } = this.#options.discovery;
    const inputs = (): unknown[] => [
      survey,
      ...this.#roster.watchers.flatMap(({ peer, dismissed }) => [peer, dismissed]),
    ];
    if (isSame(inputs(), this.#rosterInputs)) return;
    this.#roster.update(survey);
    this.#rosterInputs = inputs();
  }

  #report(): SourceResult {
    const { watchers, listeners } = this.#roster;
    const samples = watchers.flatMap((watcher) => watcher.current() ?? []);
    const warming = watchers.some((watcher) => watcher.warming);
    const inputs = [listeners, warming, ...samples];
    if (isSame(inputs, this.#resultInputs)) return this.#result;
    this.#resultInputs = inputs;

    const down = samples.filter(({ endpoint }) => !endpoint.up).map(({ endpoint }) => endpoint);
    const limits = [...this.#limitNotes(), ...dropLargeBodies(samples)];
    const named = down.find(({ origin }) => origin === "configured");
    const summary = `${counted(samples.length, "endpoint")}${down.length > 0 ? `, ${down.length} down` : ""}`;
    this.#result = {
      state: named || this.#roster.isFull ? "degraded" : "ok",
      detail: summary,
      notes: [...limits, ...down.map(({ endpoint, detail, fix }) => ({ detail: `${endpoint}: ${detail}`, fix }))],
      facts: { endpoints: samples, listeners: this.#options.isDiscovering ? listeners : [] },
      warming,
    };
    return this.#result;
  }

  #limitNotes(): Note[] {
    const { repeats, isFull } = this.#roster;
    const notes: Note[] = repeats.map((label) => ({
      detail: `${label} is the same server as another --endpoint, and is read once`,
    }));
    if (isFull)
      notes.push({
        detail: `only ${MAX_ENDPOINTS} endpoints are read`,
        fix: "Name those that matter with --endpoint.",
      });
    return notes;
  }
}

function isSame(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

const UNKEPT = `its series are left out of /metrics/endpoints, where all bodies together may take ${MAX_KEPT_BYTES >> 20} MiB`;

/** Lets go of the largest bodies until the rest fit. */
function dropLargeBodies(samples: readonly EndpointSample[]): Note[] {
  let total = 0;
  for (const sample of samples.toSorted((a, b) => (a.body?.length ?? 0) - (b.body?.length ?? 0))) {
    total += sample.body?.length ?? 0;
    if (total > MAX_KEPT_BYTES) sample.body = undefined;
  }
  return samples
    .filter(({ endpoint, body }) => endpoint.up && !body)
    .map(({ endpoint }) => ({ detail: `${endpoint.endpoint}: ${UNKEPT}` }));
}
