import { Backoff } from "../../../../common/backoff.ts";
import { type Clock, maxAgeMs } from "../../../../common/clock.ts";
import { messageOf } from "../../../../common/errors.ts";
import { readCpuTicks } from "../../../access/procfs/stat.ts";
import type { Endpoint, EndpointSample } from "../../../model/endpoint.ts";
import { stillHolds } from "../discovery/holders.ts";
import type { Owner } from "../discovery/inspector.ts";
import type { Entry } from "../discovery/survey.ts";
import { EndpointReader, type Foreknowledge } from "./endpoint-reader.ts";
import { fixFor } from "./fixes.ts";
import { type Answer, Client, Refusal } from "./readers/client.ts";
import type { EndpointReading } from "./readers/reader.ts";
import { engineOf, failureOf, silenceOf, withOptions } from "./samples.ts";
import type { Target } from "./target.ts";
import { labelOf } from "./urls.ts";

/** The longest pauses for an engine that has not answered yet: one that is loading, and one that says no. */
const MAX_LOADING_PAUSE_MS = 15_000;
const MAX_REFUSING_PAUSE_MS = 60_000;
const SECOND_READING_MS = 1000;
/** In hundredths of a second. A process that only waits uses far less between two readings. */
const COMPUTING_TICKS = 20;
const UNREACHED = new Set<Refusal["code"]>(["ECONNREFUSED", "ENETUNREACH", "EHOSTUNREACH", "EADDRNOTAVAIL"]);

/** Reads one endpoint, never twice at once, and holds the outcome. */
export class Watcher {
  readonly target: Target;
  url: URL;
  /** The local listener behind it, as of the last discovery pass. */
  entry: Entry | undefined;
  /** Whether some server of this node sleeps when it is idle, as of that pass. */
  isNearSleeper = false;
  /** Why it is no metrics endpoint. It is then never contacted again. */
  dismissed: string | undefined;
  readonly #intervalMs: number;
  readonly #clock: Clock;
  readonly #backoff: Backoff;
  readonly #client: Client;
  readonly #reader: EndpointReader;
  #sample: EndpointSample | undefined;
  /** What it was at its last good reading. */
  #lastUp: Pick<Endpoint, "engine" | "model" | "lastUpAt"> | undefined;
  #pending: Promise<void> | undefined;
  #followUp: NodeJS.Timeout | undefined;
  /** The CPU time of its process at the last reading, if that got no answer. */
  #silentTicks: number | undefined;
  #attempts = 0;
  #answeredAt = 0;
  #pausedUntil = 0;
  #closed = false;

  constructor(target: Target, intervalMs: number, clock: Clock) {
    this.target = target;
    this.#intervalMs = intervalMs;
    this.#clock = clock;
    this.#backoff = new Backoff(clock, intervalMs, MAX_LOADING_PAUSE_MS);
    [this.url] = target.urls;
    this.#client = new Client(target.tls);
    this.#reader = new EndpointReader(target, (path) => this.#get(path), intervalMs, clock);
  }

  get peer(): string | undefined {
    return this.#client.peer;
  }

  /** Its first reading, or the second that gives rates, is still to come. */
  get warming(): boolean {
    return this.#attempts === 0 || this.#followUp !== undefined;
  }

  /** The listener of the server that does the work, which is another than the one contacted when that is its proxy. */
  get server(): Entry | undefined {
    const { entry } = this;
    const isProxy = entry?.listener.owner?.sidecarPort !== undefined || this.#lastUp?.engine !== undefined;
    return (isProxy && entry?.behind) || entry;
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
    if (up && this.#clock.now() - at > maxAgeMs(this.#intervalMs)) {
      this.#fail(new Refusal("its answer is overdue", "LATE"));
    }
    return this.#sample;
  }

  /** Closes a watcher whose listener has gone. Returns its last word, if it had ever answered as an engine. */
  end(): EndpointSample | undefined {
    this.close();
    if (this.#lastUp?.engine === undefined) return undefined;
    this.#fail(new Refusal("it no longer listens", "GONE"));
    return this.#sample;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#followUp);
    this.#client.close();
  }

  async #read(): Promise<void> {
    clearTimeout(this.#followUp);
    const wasUp = this.#lastUp !== undefined;
    const expected = this.target.expected || wasUp;
    let wantsRates = false;
    try {
      // Another program may have the port by now, and it may be one that must not be contacted.
      if (this.target.origin === "discovered" && !this.#isHeld()) throw new Refusal("it no longer listens", "GONE");
      const reading = await this.#reader.read(this.#foreknowledge(expected));
      if (this.target.origin === "discovered" && !wasUp && reading.body?.includes("accel_build_info{")) {
        this.#dismiss("it is another accelens");
      } else {
        wantsRates = !wasUp && this.#intervalMs > SECOND_READING_MS;
        this.#succeed(reading);
      }
    } catch (error) {
      const refusal = error instanceof Refusal ? error : new Refusal(messageOf(error));
      // A proxy answers 502 or 503 while the engine behind it loads.
      const isLoading = this.entry?.behind !== undefined && Number(refusal.code) > 501;
      if (expected || isLoading || refusal.code === "LLAMA_METRICS_OFF") this.#fail(refusal);
      else this.#dismiss(refusal.message);
    }
    this.#attempts++;
    this.#followUp = wantsRates && !this.#closed ? setTimeout(() => this.poll(), SECOND_READING_MS).unref() : undefined;
  }

  #foreknowledge(expected: boolean): Foreknowledge {
    const { entry } = this;
    const owner = (entry?.behind ?? entry)?.listener.owner;
    return {
      expected,
      owner,
      maySleep: this.isNearSleeper && entry !== undefined && owner?.enginePort === undefined,
      areServersDiscovered: Boolean(entry?.contact && entry.listener.network.own && owner?.holder && owner.enginePort),
    };
  }

  async #get(path: string): Promise<Answer> {
    const { urls, authorization } = this.target;
    for (let tries = 1; ; tries++) {
      try {
        const answer = await this.#client.get(new URL(this.url.origin + path), authorization?.());
        // Counters are those of the moment at which they were sent, however long the rest of a reading takes.
        this.#answeredAt = this.#clock.now();
        return answer;
      } catch (error) {
        const isUnreached = error instanceof Refusal && UNREACHED.has(error.code);
        if (!isUnreached || this.#lastUp || this.#closed || urls.length === 1) throw error;
        this.url = urls[(urls.indexOf(this.url) + 1) % urls.length] ?? this.url;
        if (tries === urls.length) throw error;
      }
    }
  }

  #isHeld(): boolean {
    const holder = this.entry?.listener.owner?.holder;
    return holder === undefined || stillHolds(holder);
  }

  #owner(): Owner | undefined {
    return this.server?.listener.owner;
  }

  #identity(at: number): Omit<Endpoint, "up"> {
    const { origin, label = labelOf(this.url) } = this.target;
    const owner = this.#owner();
    const isTheServer = owner && !owner.forwardsTo && !owner.sidecarPort;
    return {
      endpoint: label,
      url: this.url.origin + this.#reader.path,
      origin,
      at,
      pid: isTheServer && (origin === "discovered" || this.#isHeld()) ? owner.pid : undefined,
      namespace: this.entry?.pod?.namespace,
      pod: this.entry?.pod?.name,
    };
  }

  #succeed(reading: EndpointReading): void {
    const { body, engines, ...rest } = reading;
    const at = this.#answeredAt;
    this.#silentTicks = undefined;
    const engine = engines[0]?.engine ?? engineOf(this.entry?.listener.owner);
    const models = new Set(engines.map(({ model }) => model));
    this.#lastUp = { engine, model: models.size === 1 ? engines[0]?.model : undefined, lastUpAt: at };
    const owner = this.#owner();
    const isEngineProcess = owner?.engine !== undefined && !owner.engine.isHost;
    const indirect = engines.length > 0 && owner && !isEngineProcess ? true : undefined;
    const isIpv6 = this.url.hostname.startsWith("[");
    this.#sample = {
      endpoint: {
        ...this.#identity(at),
        up: true,
        indirect,
        engine,
        ...rest,
        ...silenceOf(reading, owner, this.target.origin),
      },
      engines: withOptions(engines, owner),
      body,
      reach: this.target.reach === "any-ipv4" && isIpv6 ? "node" : this.target.reach,
    };
    // A Prometheus that scraped a sleeper itself would keep it awake, so it is sent to the agent's copy.
    if (owner?.sleepSeconds !== undefined || !body) this.#sample.reach = "agent";
  }

  #keepsComputing(owner: Owner | undefined): boolean | undefined {
    const before = this.#silentTicks;
    this.#silentTicks = owner && readCpuTicks(owner.folder);
    if (before === undefined || this.#silentTicks === undefined) return undefined;
    return this.#silentTicks - before >= COMPUTING_TICKS;
  }

  #fail(refusal: Refusal): void {
    const now = this.#clock.now();
    const identity = this.#identity(now);
    const failure = failureOf(refusal);
    const owner = this.#owner();
    this.#sample = {
      endpoint: {
        ...identity,
        up: false,
        engine: engineOf(owner),
        ...this.#lastUp,
        failure,
        computing: failure === "silent" ? this.#keepsComputing(owner) : undefined,
        detail: refusal.message,
        fix: fixFor(refusal, identity.url, owner?.enginePort?.rule.enable),
      },
      engines: [],
      reach: owner?.sleepSeconds === undefined ? this.target.reach : "agent",
    };
    if (this.#lastUp || this.target.origin === "configured") return;
    const { code } = refusal;
    const saysNo = code === "LLAMA_METRICS_OFF" || (typeof code === "number" && (code < 500 || code === 501));
    this.#backoff.failed(saysNo ? MAX_REFUSING_PAUSE_MS : MAX_LOADING_PAUSE_MS);
    // The pause ends half an interval early, so that it ends before a beat and not just after one.
    this.#pausedUntil = now + this.#backoff.waitMs - this.#intervalMs / 2;
  }

  #dismiss(reason: string): void {
    this.dismissed = reason;
    this.close();
  }
}
