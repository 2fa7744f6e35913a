import { afterEach, beforeEach, expect, it, vi } from "vitest";
import type { Snapshot } from "../../../../agent/model/snapshot.ts";
import { seriesRows } from "../../../../apps/top/data/statistics.ts";
import { remoteFeed } from "../../../../apps/top/feeds/remote.ts";
import { aSnapshot } from "../../../support/builders.ts";
import { smSnapshots } from "../../../support/top.ts";

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

const all = smSnapshots(Array(100).fill(0.5));
const sampling = async () => all[30 + Math.floor(Date.now() / 1000)];

async function watch(...answers: (() => Promise<Snapshot>)[]) {
  const remotes = answers.map((snapshot, index) => ({
    name: `n${index}`,
    snapshot,
    history: async () => all.slice(0, 31 + Math.floor(Date.now() / 1000)),
    close() {},
  }));
  const feed = remoteFeed(remotes, 60_000, 500, { now: Date.now, wall: Date.now });
  await feed.start(() => {});
  await vi.advanceTimersByTimeAsync(2000);
  return feed;
}

it("reads one node while another hangs and a third refuses", async () => {
  const { nodes } = await watch(
    () => new Promise(() => {}),
    sampling,
    () => Promise.reject(new Error("connection refused")),
  );
  expect(nodes.map(({ snapshot, problem }) => [snapshot?.at, problem])).toEqual([
    [undefined, undefined],
    [32_000, undefined],
    [undefined, "unreachable: connection refused"],
  ]);
});

it("fills a node's history when it is opened, and a lone node's at once", async () => {
  const feed = await watch(sampling, sampling);
  feed.opened!(feed.nodes[1]);
  await vi.advanceTimersByTimeAsync(0);
  expect(feed.nodes.map(({ history }) => history.reachMs)).toEqual([2000, 32_000]);
  expect((await watch(sampling)).nodes[0].history.reachMs).toBe(34_000);
});

it("drops the numbers of an agent that has stopped sampling, until it samples again", async () => {
  let frozen = true;
  const [node] = (await watch(async () => (frozen ? all[0] : sampling()))).nodes;
  expect(node.snapshot).toBeDefined();
  await vi.advanceTimersByTimeAsync(4000);
  expect([node.snapshot, node.problem]).toEqual([undefined, "unreachable: it answers, but has stopped sampling"]);
  frozen = false;
  await vi.advanceTimersByTimeAsync(2000);
  expect([node.snapshot?.devices.length, node.problem]).toEqual([1, undefined]);
});

it("lets the readings of a lost node age out of the window, and fills it again when the node is back", async () => {
  let lost = false;
  const [node] = (await watch(() => (lost ? Promise.reject(new Error("gone")) : sampling()))).nodes;
  const ages = () => {
    const found: number[] = [];
    for (const { track } of seriesRows(node.history, () => true)) {
      node.history.each(track, (value, age) => Number.isNaN(value) || found.push(age));
    }
    return found;
  };
  lost = true;
  await vi.advanceTimersByTimeAsync(20_000);
  expect(Math.min(...ages())).toBe(20_000);
  await vi.advanceTimersByTimeAsync(42_500);
  expect(ages()).toEqual([]);
  lost = false;
  await vi.advanceTimersByTimeAsync(2000);
  expect(Math.max(...ages())).toBe(60_000);
});

it("asks a large fleet no more than 100 times a second", async () => {
  const answer = vi.fn(sampling);
  await watch(...Array(200).fill(answer));
  expect(answer).toHaveBeenCalledTimes(2 * 200);
});

it("does not take an agent that is starting for one without devices", async () => {
  expect((await watch(async () => aSnapshot())).nodes[0].problem).toContain("still starting");
});
