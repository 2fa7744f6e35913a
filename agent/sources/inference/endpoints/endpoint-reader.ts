import type { Clock } from "../../../../common/clock.ts";
import { fieldsOf } from "../../../../common/json-values.ts";
import { SteadySums } from "../engines/steady-sums.ts";
import { LLAMA_PORT } from "../engines/tables/llamacpp.ts";
import { OLLAMA_PATH } from "../engines/tables/ollama.ts";
import { tgi } from "../engines/tables/tgi.ts";
import { Refusal } from "./readers/client.ts";
import { llamaRowOf } from "./readers/llamacpp/model.ts";
import { type LlamaCircumstances, LlamaServer } from "./readers/llamacpp/server.ts";
import { readMetrics } from "./readers/metrics.ts";
import { readOllama } from "./readers/ollama.ts";
import { type EndpointReading, type Get, getJson, isNotThere, nameOf } from "./readers/reader.ts";
import type { Target } from "./target.ts";
import { portOf } from "./urls.ts";

/** Requests that may well find nothing, such as those for other paths, are repeated no more often than this. */
const SEARCH_PAUSE_MS = 60_000;

/** What is known of a server before it is asked anything. */
export interface Foreknowledge extends LlamaCircumstances {
  /** Metrics belong here, so an odd answer is believed sooner. */
  expected: boolean;
}

/** Decides what to ask one endpoint, so that it tells all that it can and is not disturbed. */
export class EndpointReader {
  /** Where its figures are. It changes when they turn out to be elsewhere. */
  path: string;
  readonly #target: Target;
  readonly #get: Get;
  readonly #clock: Clock;
  readonly #sums = new SteadySums();
  readonly #llama: LlamaServer;
  #hasAnswered = false;
  #searchedAt = -Infinity;
  #tgiModel: string | undefined;

  constructor(target: Target, get: Get, intervalMs: number, clock: Clock) {
    this.#target = target;
    this.#get = get;
    this.#clock = clock;
    this.path = target.urls[0].pathname;
    this.#llama = new LlamaServer((route) => this.#getBeside(route), intervalMs);
  }

  /** Rejects with a `Refusal`. */
  async read(known: Foreknowledge): Promise<EndpointReading> {
    const enginePath = known.owner?.enginePort?.rule.path;
    if (enginePath && this.#target.isPathGuessed && !this.#hasAnswered) this.path = enginePath;
    try {
      const reading = await this.#readAt(this.path, known).catch((error: unknown) => this.#readElsewhere(error, known));
      this.#hasAnswered = true;
      return reading;
    } catch (error) {
      // Another model may be loaded by the time that it answers again.
      this.#tgiModel = undefined;
      throw error;
    }
  }

  async #readElsewhere(firstError: unknown, known: Foreknowledge): Promise<EndpointReading> {
    if (this.#hasAnswered || this.#llama.isConfirmed || !isNotThere(firstError)) throw firstError;
    const isLlamaRouterLikely = firstError instanceof Refusal && firstError.code === 400 && known.expected;
    const routed = isLlamaRouterLikely ? await this.#llama.read(known) : undefined;
    if (routed) return routed;
    // An engine whose path is known has no other, and TensorRT-LLM loses statistics to a request for /metrics.
    const isPathKnown = this.#target.isPathGuessed && known.owner?.enginePort && !known.owner.isInNim;
    if (isPathKnown || !this.#maySearch()) throw firstError;
    for (const path of this.#target.otherPaths ?? []) {
      const reading = await this.#readAt(path, known).catch(() => undefined);
      if (!reading) continue;
      this.path = path;
      return reading;
    }
    throw firstError;
  }

  async #readAt(path: string, known: Foreknowledge): Promise<EndpointReading> {
    const { search } = this.#target.urls[0];
    if (path.endsWith(OLLAMA_PATH)) return readOllama(this.#get, path + search);
    if (path === this.path && this.#mustAskPropsFirst(known)) {
      const reading = await this.#llama.read({ ...known, maySleep: known.maySleep || path.endsWith("/props") });
      if (reading) return reading;
    }
    const answer = await this.#get(path + this.#queryOf(""));
    const reading = await readMetrics(answer, known.expected, this.#sums);
    if (llamaRowOf(reading) && /\/metrics\/?$/.test(path)) return this.#llama.complete(reading);
    const unnamed = reading.engines.find(({ engine, model }) => engine === tgi.engine && model === undefined);
    if (unnamed) unnamed.model = await this.#modelOfTgi();
    return reading;
  }

  /** A request for `/metrics` wakes a llama-server, so where one could be asleep, its `/props` are asked for first. */
  #mustAskPropsFirst({ owner, maySleep }: Foreknowledge): boolean {
    if (this.path.endsWith("/props") || this.#llama.isConfirmed) return true;
    if (!/\/metrics\/?$/.test(this.path)) return false;
    if (owner?.sleepSeconds !== undefined || maySleep) return true;
    const isUnseen = owner === undefined || owner.forwardsTo !== undefined;
    return isUnseen && (portOf(this.#target.urls[0]) === LLAMA_PORT || this.#target.urls[0].searchParams.has("model"));
  }

  /** Requests a route that stands beside the metrics, under the same prefix. */
  #getBeside(route: string): ReturnType<Get> {
    const [name, query = ""] = route.split("?");
    return this.#get(this.path.replace(/[^/]*\/?$/, `${name}`) + this.#queryOf(query));
  }

  /** The user's own query goes with every request. One that names a model must not make a router load it. */
  #queryOf(own: string): string {
    const { search, searchParams } = this.#target.urls[0];
    const guard = searchParams.has("model") && !searchParams.has("autoload") ? "autoload=false" : "";
    const query = [search.slice(1), own, guard].filter(Boolean).join("&");
    return query === "" ? "" : `?${query}`;
  }

  /** Its `/info` only repeats its settings. Its `/health` would generate a token, and is never asked. */
  async #modelOfTgi(): Promise<string | undefined> {
    if (this.#tgiModel !== undefined || !this.#maySearch()) return this.#tgiModel;
    const info = await getJson((route) => this.#getBeside(route), "info").catch(() => undefined);
    this.#tgiModel = nameOf(fieldsOf(info).model_id);
    if (this.#tgiModel !== undefined) this.#searchedAt = -Infinity;
    return this.#tgiModel;
  }

  #maySearch(): boolean {
    const now = this.#clock.now();
    if (now - this.#searchedAt < SEARCH_PAUSE_MS) return false;
    this.#searchedAt = now;
    return true;
  }
}
