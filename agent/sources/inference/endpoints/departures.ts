import type { EndpointSample } from "../../../model/endpoint.ts";
import type { Pod } from "../../../model/pod.ts";

/** How long an engine that has gone stays listed as down, so that an alert can fire and a person can see why. */
export const DEPARTED_MS = 5 * 60_000;
export const MAX_DEPARTED = 256;

/** An endpoint's latest sample, and the pod that it is in. */
export interface Placed {
  sample: EndpointSample;
  podUid?: string;
}

interface Departed extends Placed {
  until: number;
}

/** Whether somebody meant this pod to end. Without a pod, nobody can tell a crash from an orderly stop. */
function wasEnded(podUid: string | undefined, pods: readonly Pod[]): boolean {
  if (podUid === undefined) return false;
  const pod = pods.find(({ uid }) => uid === podUid);
  return pod === undefined || pod.ending === true;
}

/** Keeps the discovered engines whose listeners have gone. Dropping them at once would look as if all were well. */
export class Departures {
  readonly #departed = new Map<string, Departed>();
  readonly #restarting = new WeakMap<EndpointSample, EndpointSample>();

  add({ sample, podUid }: Placed, now: number): void {
    if (this.#departed.size >= MAX_DEPARTED) return;
    this.#departed.set(sample.endpoint.endpoint, { sample, podUid, until: now + DEPARTED_MS });
  }

  /** The samples to report: the live ones, and then the departed. Each is the same object until there is news of it. */
  beside(live: readonly Placed[], pods: readonly Pod[], now: number): EndpointSample[] {
    for (const [label, { until, podUid }] of this.#departed) {
      if (now >= until || wasEnded(podUid, pods)) this.#departed.delete(label);
    }
    const samples: EndpointSample[] = [];
    const labels = new Set<string>();
    for (const { sample, podUid } of live) {
      const { endpoint, up, origin } = sample.endpoint;
      labels.add(endpoint);
      if (up) this.#departed.delete(endpoint);
      const isShuttingDown = !up && origin === "discovered" && wasEnded(podUid, pods);
      if (!isShuttingDown) samples.push(this.#withPast(sample));
    }
    for (const [label, { sample }] of this.#departed) {
      if (!labels.has(label)) samples.push(sample);
    }
    return samples;
  }

  /** An engine that has started again at the same address is the one that went down, until it answers. */
  #withPast(sample: EndpointSample): EndpointSample {
    const past = this.#departed.get(sample.endpoint.endpoint)?.sample.endpoint;
    if (!past) return sample;
    const { engine, model, lastUpAt } = past;
    const joined = this.#restarting.get(sample) ?? {
      ...sample,
      endpoint: { ...sample.endpoint, engine, model, lastUpAt },
    };
    this.#restarting.set(sample, joined);
    return joined;
  }
}
