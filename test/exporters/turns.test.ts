import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it } from "vitest";
import { oneAtATime } from "../../exporters/http/turns.ts";

it("runs one piece of work at a time, in order, and goes on after one that fails", async () => {
  const inTurn = oneAtATime();
  const events: string[] = [];
  const work = (name: string) => async () => {
    events.push(`${name} begins`);
    await nextTurn();
    events.push(`${name} ends`);
    if (name === "a") throw new Error("it failed");
    return name;
  };
  const results = await Promise.allSettled([inTurn(work("a")), inTurn(work("b"))]);
  expect(events).toEqual(["a begins", "a ends", "b begins", "b ends"]);
  expect(results).toMatchObject([{ status: "rejected" }, { status: "fulfilled", value: "b" }]);
});
