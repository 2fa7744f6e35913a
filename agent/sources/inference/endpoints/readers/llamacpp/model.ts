import type { EngineReading } from "../../../../../model/engine.ts";
import { SteadySums } from "../../../engines/steady-sums.ts";
import { llamacpp } from "../../../engines/tables/llamacpp.ts";
import { Refusal } from "../client.ts";
import { readMetrics } from "../metrics.ts";
import { type EndpointReading, type Get, getJson, isNotThere } from "../reader.ts";
import { LiveTokens, type Replies, repliesIn } from "./live-tokens.ts";
import type { Props } from "./props.ts";

export function llamaRowOf({ engines }: EndpointReading): EngineReading | undefined {
  return engines.find(({ engine }) => engine === llamacpp.engine);
}

/** The row of a model whose metrics are not asked for. */
export function unreadRow({ model, slots, asleep }: Partial<Props>): EngineReading {
  return { engine: llamacpp.engine, model, slots, asleep, counters: {} };
}

/** Reads the figures of one loaded model. Each of its requests wakes a server that sleeps. */
export class LlamaModel {
  /** Takes the name of a route, such as `slots`. */
  readonly #get: Get;
  readonly #sums = new SteadySums();
  readonly #live = new LiveTokens();
  #hasSlots = true;

  constructor(get: Get) {
    this.#get = get;
  }

  async read(props: Partial<Props>): Promise<EndpointReading> {
    return this.complete(await this.#readMetrics(), props);
  }

  /** Adds to a reading of its `/metrics` what only its other routes say. */
  async complete(first: EndpointReading, props: Partial<Props>): Promise<EndpointReading> {
    const firstRow = llamaRowOf(first);
    if (!firstRow) return first;
    const replies = props.hasSlots === false ? undefined : await this.#repliesOf(firstRow);
    // A reply that ended between the two requests is in neither answer, and would pass for one that was abandoned.
    const isInDoubt = replies && this.#live.uncounted(firstRow.counters.generatedTokens ?? 0, replies) > 0;
    const reading = isInDoubt ? await this.#readMetrics() : first;
    const row = llamaRowOf(reading);
    if (!row) return reading;
    row.model ??= props.model;
    row.slots = props.slots;
    row.asleep = props.asleep;
    if (replies && row.counters.generatedTokens !== undefined) {
      row.counters.generatedTokens = this.#live.total(row.counters.generatedTokens, replies);
      row.countedAtEnd = undefined;
    }
    if (replies) return reading;
    const fix = "To see tokens as they come, start llama-server with --slots.";
    return { ...reading, detail: reading.detail ?? "its tokens are counted only when a reply ends", fix };
  }

  async #readMetrics(): Promise<EndpointReading> {
    return readMetrics(await this.#get("metrics"), true, this.#sums);
  }

  /** Absent when the server does not show its slots. */
  async #repliesOf({ requestsRunning }: EngineReading): Promise<Replies | undefined> {
    if (!this.#hasSlots) return undefined;
    if (requestsRunning === 0) return new Map();
    try {
      const slots = await getJson(this.#get, "slots");
      this.#hasSlots = Array.isArray(slots);
      return this.#hasSlots ? repliesIn(slots) : undefined;
    } catch (error) {
      const isGuarded = error instanceof Refusal && (error.code === 401 || error.code === 403);
      if (!isNotThere(error) && !isGuarded) throw error;
      this.#hasSlots = false;
      return undefined;
    }
  }
}
