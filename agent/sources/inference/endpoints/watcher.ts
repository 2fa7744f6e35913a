import { Backoff } from "../../../../common/backoff.ts";
import { type Clock, maxAgeMs } from "../../../../common/clock.ts";
import { messageOf } from "../../../../common/errors.ts";
import type { Endpoint, EndpointSample, Reach } from "../../../model/endpoint.ts";
import { surest } from "../../../model/engine.ts";
import { stillHolds } from "../discovery/holders.ts";
import type { Entry } from "../discovery/survey.ts";
import { type Answer, Client, Refusal } from "./client.ts";
import { fixFor, type Reading, readingOf } from "./reading.ts";
import { labelOf } from "./urls.ts";

/** The longest pauses for an engine that has not answered yet: one that is loading, and one that says no. */
const MAX_LOADING_PAUSE_MS = 15_000;
const MAX_REFUSING_PAUSE_MS = 60_000;
const SECOND_READING_MS = 1000;
const UNREACHED = new Set<Refusal["code"]>(["ECONNREFUSED", "ENETUNREACH", "EHOSTUNREACH", "EADDRNOTAVAIL"]);

/** Something to read. */
export interface Target {
  origin: Endpoint["origin"];
  /** The first that takes a connection is used from then on. None has credentials. */
  urls: readonly [URL, ...URL[]];
  /** Replaces `host:port` where that is taken. */
  label?: string;
  /** Without this, one failed request settles that it is no metrics endpoint. */
  expected: boolean;
  enable?: string;
  reach: Reach;
  ca?: string;
  authorization?: () => string;
}

/** Reads one endpoint, never twice at once, and holds the outcome. */
export class Watcher {
  readonly target: Target;
  url: URL;
  /** The local listener behind it, as of the last discovery pass. */
  entry: Entry | undefined;
  /** Why it is no metrics endpoint. It is then never contacted again. */
  dismissed: string | undefined;
  readonly #intervalMs: number;
  readonly #clock: Clock;
  readonly #backoff: Backoff;
  #client: Client;
  #sample: EndpointSample | undefined;
  #pending: Promise<void> | undefined;
  #followUp: NodeJS.Timeout | undefined;
  #attempts = 0;
  #wasUp = false;
  #pausedUntil = 0;
  #closed = false;

  constructor(target: Target, intervalMs: number, clock: Clock) {
    this.target = target;
    this.#intervalMs = intervalMs;
    this.#clock = clock;
    this.#backoff = new Backoff(clock, intervalMs, MAX_LOADING_PAUSE_MS);
    [this.url] = target.urls;
    this.#client = new Client(this.url, target.ca);
  }

  get peer(): string | undefined {
    return this.#client.peer;
  }

  /** Its first reading, or the second that gives rates, is still to come. */
  get warming(): boolean {
    return this.#attempts === 0 || this.#followUp !== undefined;
  }

  /** Starts a reading unless one is under way. Never rejects. */
  poll(): Promise<void> | undefined {
    if (this.#closed || this.#clock.now() < this.#pausedUntil) return undefined;
    this.#pending ??= this.#read().finally(() => {
      this.#pending = undefined;
    });
    return this.#pending;
  }

  /** The same object until there is news. Absent before the first answer, and for a dismissed listener. */
  current(): EndpointSample | undefined {
    const { up, at = 0 } = this.#sample?.endpoint ?? {};
    if (up && this.#clock.now() - at > maxAgeMs(this.#intervalMs))
      this.#fail(new Refusal("its answer is overdue", "LATE"));
    return this.#sample;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#followUp);
    this.#client.close();
  }

  async #read(): Promise<void> {
    clearTimeout(this.#followUp);
    let wantsRates = false;
    try {
      // Another program may have the port by now, and it may be one that must not be contacted.
      if (this.target.origin === "discovered" && !this.#isHeld()) throw new Refusal("it no longer listens");
      const answer = await this.#get();
      const at = this.#clock.now();
      const reading = await readingOf(answer, this.target.expected || this.#wasUp);
      if (this.target.origin === "discovered" && !this.#wasUp && reading.body.includes("accel_build_info{")) {
        this.#dismiss("it is another accelens");
      } else {
        wantsRates = !this.#wasUp && this.#intervalMs > SECOND_READING_MS;
        this.#succeed(reading, at);
      }
    } catch (error) {
      const refusal = error instanceof Refusal ? error : new Refusal(messageOf(error));
      if (this.target.expected || this.#wasUp) this.#fail(refusal);
      else this.#dismiss(refusal.message);
    }
    this.#attempts++;
    this.#followUp = wantsRates && !this.#closed ? setTimeout(() => this.poll(), SECOND_READING_MS).unref() : undefined;
  }

  async #get(): Promise<Answer> {
    const { urls, ca, authorization } = this.target;
    for (let tries = 1; ; tries++) {
      try {
        return await this.#client.get(authorization?.());
      } catch (error) {
        const isUnreached = error instanceof Refusal && UNREACHED.has(error.code);
        if (!isUnreached || this.#wasUp || this.#closed || urls.length === 1) throw error;
        this.#client.close();
        this.url = urls[(urls.indexOf(this.url) + 1) % urls.length] ?? this.url;
        this.#client = new Client(this.url, ca);
        if (tries === urls.length) throw error;
      }
    }
  }

  #isHeld(): boolean {
    const holder = this.entry?.listener.owner?.holder;
    return holder === undefined || stillHolds(holder);
  }

  #identity(at: number): Omit<Endpoint, "up"> {
    const { origin, label = labelOf(this.url) } = this.target;
    const { listener, pod } = this.entry ?? {};
    const owner = listener?.owner;
    const pid = owner && !owner.forwardsTo && (origin === "discovered" || this.#isHeld()) ? owner.pid : undefined;
    return {
      endpoint: label,
      url: this.url.origin + this.url.pathname,
      origin,
      at,
      pid,
      namespace: pod?.namespace,
      pod: pod?.name,
    };
  }

  #succeed({ body, engines, ...rest }: Reading, at: number): void {
    this.#wasUp = true;
    for (const engine of engines) engine.role = surest(engine.role, this.entry?.listener.owner?.role);
    const isIpv6 = this.url.hostname.startsWith("[");
    const reach = this.target.reach === "any-ipv4" && isIpv6 ? "node" : this.target.reach;
    this.#sample = { endpoint: { ...this.#identity(at), up: true, ...rest }, engines, body, reach };
  }

  #fail(refusal: Refusal): void {
    const now = this.#clock.now();
    const identity = this.#identity(now);
    const fix = fixFor(
      refusal,
      identity.url,
      this.target.enable ?? this.entry?.listener.owner?.enginePort?.rule.enable,
    );
    this.#sample = {
      endpoint: { ...identity, up: false, detail: refusal.message, fix },
      engines: [],
      reach: this.target.reach,
    };
    if (this.#wasUp || this.target.origin === "configured") return;
    const { code } = refusal;
    const longest =
      typeof code === "number" && (code < 500 || code === 501) ? MAX_REFUSING_PAUSE_MS : MAX_LOADING_PAUSE_MS;
    this.#backoff.failed(longest);
    // The pause ends half an interval early, so that it ends before a beat and not just after one.
    this.#pausedUntil = now + this.#backoff.waitMs - this.#intervalMs / 2;
  }

  #dismiss(reason: string): void {
    this.dismissed = reason;
    this.close();
  }
}
