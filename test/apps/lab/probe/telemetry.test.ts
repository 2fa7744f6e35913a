import { expect, it } from "vitest";
import type { Snapshot } from "../../../../agent/model/snapshot.ts";
import type { ProbeTarget } from "../../../../apps/lab/client/target.ts";
import { sleep } from "../../../../apps/lab/client/timeline.ts";
import { simulatedTimeline } from "../../../../apps/lab/simulator/timeline.ts";
import { observe } from "../../../../apps/lab/telemetry/observer.ts";
import { aDevice, anEngine, aSnapshot } from "../../../support/builders.ts";

/** The telemetry of a 3 s turn. Each node is a host name, or "" for this machine, with its state at a time. */
async function telemetryOf(url: string, nodes: Record<string, (at: number) => Partial<Snapshot>>) {
  const timeline = simulatedTimeline();
  const target = { name: "a", url: new URL(url), model: "m" } as ProbeTarget;
  const feeds = Object.entries(nodes).map(([host, state]) => ({
    name: host || "local",
    host: host || undefined,
    subscribe(listener: (snapshot: Snapshot) => void) {
      listener(aSnapshot({ at: timeline.now(), ...state(timeline.now()) }));
      timeline.after(1000, () => this.subscribe(listener));
    },
  }));
  const { signal } = new AbortController();
  const watch = observe(feeds, [target], timeline, signal).watch();
  await sleep(timeline, 3000, signal);
  await watch.settle(3000);
  timeline.close();
  return watch.summarize(target, 3000, false);
}

const busy = (index: number, powerWatts?: number) => aDevice({ index, utilization: 0.9, powerWatts });
const working = (at: number, fields = {}) =>
  anEngine({ model: "m", counters: { promptTokens: at, generatedTokens: at }, ...fields });
const node = (at: number) => ({
  devices: [busy(0, 300), busy(1, 500)],
  engines: [working(at, { devices: ["GPU-0"] })],
});

it("never credits a target elsewhere with this machine's engines or devices", async () => {
  expect(await telemetryOf("http://far.invalid:8000", { "": node })).toBeUndefined();
});

it("takes only the devices of the target's engine", async () => {
  expect(await telemetryOf("http://localhost:8000", { "": node })).toMatchObject({ scope: "engine", powerWatts: 300 });
});

it("counts an engine once when both its own metrics and an agent show it", async () => {
  const own = (at: number) => ({ engines: [working(at, { endpoint: "far.invalid:8000" })] });
  for (const host of ["far.invalid", "another-name.invalid"]) {
    const telemetry = await telemetryOf("http://far.invalid:8000", { "": own, [host]: node });
    expect(telemetry).toMatchObject({ powerWatts: 300, engines: [{ devices: [`${host}/gpu0`] }] });
  }
});

it("says so when it has only a named node's devices, and gives no power that lacks a card", async () => {
  const telemetry = await telemetryOf("http://far.invalid", {
    "n.invalid": () => ({ devices: [busy(0, 300), busy(1)] }),
  });
  expect(telemetry).toMatchObject({ scope: "node", powerWatts: undefined, devices: [{ powerWatts: 300 }, {}] });
});

it("gives no counts across an engine's restart", async () => {
  const telemetry = await telemetryOf("http://localhost:8000", {
    "": (at) => ({ engines: [working(at < 2000 ? 9000 : 5)] }),
  });
  expect(telemetry?.engines).toMatchObject([{ generatedTokens: undefined }]);
});
