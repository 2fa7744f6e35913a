import type { Slo } from "../../../agent/model/slo.ts";
import type { World } from "../load/world.ts";
import { randomFor } from "../stats/random.ts";
import { type EngineSpec, SimulatedEngine } from "./engine.ts";
import { type Route, serve } from "./server.ts";
import { simulatedFeed } from "./telemetry.ts";
import { simulatedTimeline } from "./timeline.ts";

export interface Deployment {
  /** Each runs on a device of its own. */
  engines: Record<string, EngineSpec>;
  /** By target; routes name their engines. */
  targets: Record<string, Route<string>>;
}

export function simulate({ engines: specs, targets }: Deployment, slo?: Slo, timeline = simulatedTimeline()): World {
  const engines = new Map(
    Object.entries(specs).map(([name, spec]) => [
      name,
      new SimulatedEngine(spec, timeline, randomFor("simulator", name)),
    ]),
  );
  const engineNamed = (name: string): SimulatedEngine => {
    const engine = engines.get(name);
    if (!engine) throw new Error(`the simulator has no engine named ${name}`);
    return engine;
  };
  const routes = Object.entries(targets).map(([name, { engine, prefill, ...delays }]) => ({
    // A name under .invalid can never be a real host.
    address: { name, url: new URL(`http://${name}.invalid:8000`), headers: {} },
    route: {
      ...delays,
      engine: engineNamed(engine),
      prefill: prefill === undefined ? undefined : engineNamed(prefill),
    },
  }));
  return {
    simulated: true,
    addresses: routes.map(({ address }) => address),
    timeline,
    transport: {
      open(call, receiver) {
        const found = routes.find(({ address }) => address.url.host === call.url.host);
        if (!found) throw new Error(`the simulator has no target at ${call.url.host}`);
        return serve(found.route, timeline, call, receiver);
      },
      close() {},
    },
    telemetry: async () => ({ feeds: [simulatedFeed(engines, timeline, slo)], notes: [] }),
  };
}
