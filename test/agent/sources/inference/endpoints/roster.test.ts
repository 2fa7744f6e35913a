import { expect, it } from "vitest";
import { Survey } from "../../../../../agent/sources/inference/discovery/survey.ts";
import { Roster } from "../../../../../agent/sources/inference/endpoints/roster.ts";
import { MAX_ENDPOINTS } from "../../../../../agent/sources/inference/endpoints/settings.ts";
import { Watcher } from "../../../../../agent/sources/inference/endpoints/watcher.ts";
import { fakeClock } from "../../../../support/builders.ts";
import { surveyed } from "../../../../support/discovery.ts";

// A watcher contacts nothing until it is polled.
const aRoster = () => new Roster([], (target) => new Watcher(target, 5000, fakeClock()));

it("watches engines first when there is no room for all, and the rest as room comes", async () => {
  const listens = Array.from({ length: MAX_ENDPOINTS }, (_, index) => 9100 + index);
  const { entries } = await surveyed({ 10: { listens }, 11: { argv: ["sglang", "serve"], listens: [30000] } });
  const [roster, survey] = [aRoster(), new Survey(entries)];
  roster.update(survey);
  expect([roster.watchers.length, roster.watchers[0].url.port, roster.isFull]).toEqual([MAX_ENDPOINTS, "30000", true]);
  expect(roster.listeners.filter(({ tried }) => !tried)).toMatchObject([{ reason: expect.stringContaining("256") }]);

  roster.watchers[1].dismissed = "it answered HTTP 404";
  roster.update(survey);
  expect([roster.watchers.length, roster.isFull]).toEqual([MAX_ENDPOINTS, false]);
});

it("does not let a pod's declared path name another host", async () => {
  const { entries } = await surveyed({ 10: { listens: [9100] } });
  const roster = aRoster();
  roster.update(new Survey([{ ...entries[0], contact: { path: "//elsewhere.invalid/a b?x=1", expected: true } }]));
  expect(roster.watchers[0].url.href).toBe("http://127.0.0.1:9100//elsewhere.invalid/a%20b?x=1");
});
