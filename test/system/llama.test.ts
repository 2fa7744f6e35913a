import { beforeAll, describe, expect, it } from "vitest";
import { LLAMA_TOOLS, tinyModel } from "../support/llama.ts";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";

const scenario = new URL("llama.scenario.ts", import.meta.url);

describe
  .skipIf(lacks(...LLAMA_TOOLS) || lacksNamespaces())
  .concurrent("a real llama-server", { timeout: 200_000 }, () => {
    beforeAll(() => {
      process.env.TINY_MODEL_FILE = tinyModel();
    });

    it("is found with no flag, and our token counters equal its own", async () => {
      const { pid, endpoints, ours, printed } = await inNamespace(scenario, "realRequests", [20, 35, 50]);
      expect(ours[0]).toBeGreaterThan(0);
      expect(ours[1]).toBe(105);
      expect(endpoints).toMatchObject([
        { endpoint: "127.0.0.1:7001", origin: "discovered", up: true, pid },
        { endpoint: "127.0.0.1:7002", up: false, fix: expect.stringContaining("--metrics") },
        { endpoint: "127.0.0.1:7003", up: false, fix: expect.stringContaining("--endpoint-token-file") },
      ]);
      expect(printed).not.toContain("sk-secret");
    });

    it("is reported within 30 s when it is stopped or killed, and names --parallel when it queues", async () => {
      const troubled = new URL("llama-findings.scenario.ts", import.meta.url);
      const { before, raised, last } = await inNamespace(troubled, "troubledServers");
      const queueing = raised["engine_queueing 127.0.0.1:7001"];
      const stopped = raised["engine_down 127.0.0.1:7002"];
      const killed = raised["engine_down 127.0.0.1:7003"];
      console.info(Object.entries<any>(raised).map(([name, { seconds }]) => `${name} after ${seconds.toFixed(1)} s`));
      expect(before).toEqual([]);
      expect(queueing.advice).toContain("--parallel");
      expect(queueing.evidence).toContain("slots 1");
      expect([stopped.summary, killed.summary]).toEqual([
        "llamacpp at 127.0.0.1:7002 does not answer.",
        "llamacpp at 127.0.0.1:7003 has exited.",
      ]);
      expect(Math.max(stopped.seconds, killed.seconds)).toBeLessThan(30);
      expect(last).toEqual(["engine_down 127.0.0.1:7003", "engine_queueing 127.0.0.1:7001"]);
    });

    it("has its own rate within 15% during one reply of over 30 s, and keeps that reply's tokens", async () => {
      const { rates, seconds, afterwards, received } = await inNamespace(scenario, "longReply");
      expect(seconds).toBeGreaterThan(30);
      console.info(rates);
      expect(rates.length).toBeGreaterThanOrEqual(2);
      expect(Math.min(...rates.map(({ ours }) => ours))).toBeGreaterThan(0);
      // Our window is two or three readings long, and a stall of this machine can spoil a single one.
      const errors = rates.map(({ ours, own }) => Math.min(...own.map((rate) => Math.abs(ours / rate - 1))));
      expect(errors.filter((error) => error < 0.15).length).toBeGreaterThan(errors.length / 2);
      expect(afterwards / received).toBeGreaterThan(0.8);
      expect(afterwards / received).toBeLessThan(1.1);
    });

    it("that sleeps when idle is not woken, is read while it works, and sleeps again", async () => {
      const { wakings, asleep, working } = await inNamespace(scenario, "sleeper");
      expect(asleep).toMatchObject([{ engine: "llamacpp", model: "tiny", slots: 2, asleep: true }]);
      expect(working).toMatchObject([{ asleep: false, counters: { generatedTokens: 600 } }]);
      expect(wakings).toBe(1);
    });

    it("as a router has each model counted once, and loads or wakes none for us", async () => {
      const { discovered, named, states, afterUnloading } = await inNamespace(scenario, "router");
      expect(discovered).toEqual({ first: 40, second: "asleep" });
      expect(named).toEqual(discovered);
      expect(states).toEqual({ first: "loaded", second: "sleeping", third: "unloaded" });
      expect(afterUnloading).toEqual([true, true]);
    });
  });
