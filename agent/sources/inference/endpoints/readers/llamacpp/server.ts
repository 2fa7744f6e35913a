import type { Owner } from "../../../discovery/inspector.ts";
import { Refusal } from "../client.ts";
import type { EndpointReading, Get } from "../reader.ts";
import { LlamaModel } from "./model.ts";
import { type Props, readProps } from "./props.ts";
import { LlamaRouter } from "./router.ts";
import { Sleeper } from "./sleeper.ts";

/** What is known of a llama-server before it is asked anything. */
export interface LlamaCircumstances {
  owner?: Owner;
  /** It must be taken for one that sleeps when idle, although no flag of its own was seen to say so. */
  maySleep: boolean;
  /** Discovery reads the servers that it starts, if it is a router. */
  areServersDiscovered: boolean;
}

/** Reads what may be a llama-server, as one model's server, as one that sleeps, or as a router. */
export class LlamaServer {
  readonly #get: Get;
  readonly #model: LlamaModel;
  readonly #sleeper: Sleeper;
  readonly #router: LlamaRouter;
  #props: Props | undefined;
  #hasProps = true;
  #isStranger = false;
  #wasSeenAsleep = false;

  /** `get` takes the name of a route, such as `props`. */
  constructor(get: Get, intervalMs: number) {
    this.#get = get;
    this.#model = new LlamaModel(get);
    this.#sleeper = new Sleeper(this.#model, intervalMs);
    this.#router = new LlamaRouter(get);
  }

  /** Whether it has shown itself to be one. */
  get isConfirmed(): boolean {
    return this.#props !== undefined;
  }

  /** Asks for `/props` first, which says what else may be asked. Absent when the server has none. */
  async read({ owner, maySleep, areServersDiscovered }: LlamaCircumstances): Promise<EndpointReading | undefined> {
    if (this.#isStranger && !this.isConfirmed) return undefined;
    const props = await this.#readProps().catch((error: unknown) => {
      const isKnown = this.isConfirmed || owner?.sleepSeconds !== undefined;
      const status = error instanceof Refusal ? Number(error.code) : Number.NaN;
      if (isKnown || Number.isNaN(status)) throw error;
      // Another program may guard every path but its metrics. A 503 can also be a llama-server that is loading.
      this.#isStranger = status !== 503;
      return undefined;
    });
    if (!props) return undefined;
    if (props.isRouter) return this.#router.read(areServersDiscovered);
    if (!props.hasMetrics) throw new Refusal("its metrics are off", "LLAMA_METRICS_OFF");
    this.#wasSeenAsleep ||= props.asleep === true;
    const sleeps = maySleep || this.#wasSeenAsleep || owner?.sleepSeconds !== undefined;
    return sleeps ? this.#sleeper.read(props, owner) : this.#model.read(props);
  }

  /** Completes a reading of `/metrics` that has turned out to be llama.cpp's. */
  async complete(reading: EndpointReading): Promise<EndpointReading> {
    return this.#model.complete(reading, (await this.#readProps().catch(() => undefined)) ?? this.#props ?? {});
  }

  async #readProps(): Promise<Props | undefined> {
    if (!this.#hasProps) return undefined;
    const props = await readProps(this.#get);
    // A router answers 400 for a model that is not loaded, and that is no reason to stop asking.
    this.#hasProps = props !== undefined || this.isConfirmed;
    this.#props = props ?? this.#props;
    return props;
  }
}
