import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { startAgent } from "../../../agent/scheduler/agent.ts";
import { systemClock } from "../../../common/clock.ts";
import { silentLog } from "../../../common/log.ts";
import { aDevice } from "../../support/builders.ts";

beforeEach(() => vi.useFakeTimers({ now: Date.UTC(2026, 0, 1, 0, 0, 0, 500) }));
afterEach(() => vi.useRealTimers());

const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
const never = () => new Promise(() => {});
const reading = (index) => ({
  state: "ok",
  facts: { devices: [{ at: systemClock.now(), device: aDevice({ index, powerWatts: 100 }) }] },
});
const source = (name, sample, more = {}) => ({ name, phase: "hardware", sample: vi.fn(sample), ...more });

function start(...sources) {
  const warnings: string[] = [];
  const log = { ...silentLog, warn: (_fields, message) => warnings.push(message) };
  const agent = startAgent({ sources, intervalMs: 1000, demo: false, clock: systemClock, log });
  const states = () => agent.snapshot().sources.map(({ state }) => state);
  return { agent, warnings, states };
}

it("lets a hung source cost only its own series, and starts no second sample beside it", async () => {
  let hangs = false;
  const sick = source("sick", () => (hangs ? never() : reading(0)));
  const { agent, states } = start(
    sick,
    source("well", () => reading(1)),
  );
  await pass(2);
  hangs = true;
  sick.sample.mockClear();
  await pass(7);
  expect(states()).toEqual(["failed", "ok"]);
  expect(agent.snapshot().devices.map(({ up, powerWatts }) => [up, powerWatts])).toEqual([
    [false, undefined],
    [true, 100],
  ]);
  expect(sick.sample).toHaveBeenCalledTimes(1);
});

it("is ready although a source never answers", async () => {
  const { agent, states } = start(source("mute", never));
  expect(agent.ready()).toBe(false);
  await pass(3.1);
  expect(agent.ready()).toBe(true);
  await pass(10);
  expect(states()).toEqual(["failed"]);
});

it("logs a lasting fault once, and recovers", async () => {
  let broken = true;
  const { warnings, states } = start(
    source("tool", async () => (broken ? Promise.reject(new Error("exit 3")) : reading(0))),
  );
  await pass(20);
  expect(warnings).toEqual(["tool is failed: exit 3"]);
  broken = false;
  await pass(1);
  expect(states()).toEqual(["ok"]);
});

it("logs each new cause of a failure, up to a few, and knows when descriptors ran out", async () => {
  let tries = 0;
  const { agent, warnings } = start(
    source("tool", () => ({ state: "failed", detail: `EMFILE ${tries++}`, fix: "Load the driver." })),
  );
  await pass(20);
  expect(warnings).toHaveLength(5);
  expect(agent.snapshot().sources[0].fix).toContain("ulimit");
});

it("logs once a device that vanishes from a healthy source", async () => {
  let index = 0;
  const { warnings } = start(source("tool", () => reading(index)));
  await pass(2);
  index = 1;
  await pass(10);
  expect(warnings).toEqual(["gpu0 is down: its driver or tool no longer reports it"]);
});

it("keeps each source to its pace", async () => {
  const answering = (state, more?) => source(state, () => ({ state }), more);
  const sources = [
    answering("ok"),
    answering("ok", { interval: 5000 }),
    answering("ok", { interval: "slow" }),
    answering("absent"),
    answering("disabled"),
  ];
  start(...sources);
  await pass(30);
  expect(sources.map(({ sample }) => sample.mock.calls.length)).toEqual([31, 7, 4, 4, 1]);
});

it.each([-365, 365])("keeps the slow tier going when the wall clock jumps %i days", async (days) => {
  const slow = source("slow", () => ({ state: "ok" }), { interval: "slow" });
  start(slow);
  await pass(14);
  vi.setSystemTime(Date.now() + days * 86_400_000);
  slow.sample.mockClear();
  await pass(30);
  expect(slow.sample.mock.calls.length).toBeGreaterThanOrEqual(3);
  expect(slow.sample.mock.calls.length).toBeLessThanOrEqual(4);
});

it("shows a later phase what an earlier one found in the same round", async () => {
  const later = source("later", (known) => ({ state: "ok", detail: `${known.devices.length} devices` }), {
    phase: "processes",
  });
  const { agent } = start(
    later,
    source("first", async () => reading(0)),
  );
  await pass(0.1);
  expect(agent.snapshot().sources[0].detail).toBe("1 devices");
});

it("stops although a source will not close", async () => {
  const stuck = source("stuck", () => reading(0), { close: never });
  const { agent } = start(stuck);
  await pass(0.1);
  const stopped = agent.stop();
  await pass(2);
  await stopped;
  expect(stuck.sample).toHaveBeenCalledTimes(1);
});
