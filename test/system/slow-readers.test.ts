import { get, type IncomingMessage } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { describe, expect, it } from "vitest";
import { serveEngine } from "../simulators/engine/index.ts";
import { serve } from "../support/command.ts";
import { eventually } from "../support/processes.ts";

const SERIES = 1750;

/** An agent that watches two endpoints of 7 MB. Two renderings of both fit its budget of 32 MiB, and three do not. */
async function serveLargeEndpoints(onTestFinished) {
  const lines = Array.from({ length: SERIES }, (_, index) => `wide{n="${index}",pad="${"x".repeat(4000)}"} 1\n`);
  const engines = await Promise.all([1, 2].map(() => serveEngine({ body: lines.join("") })));
  const flags = engines.flatMap(({ url }) => ["--endpoint", url]);
  const agent = await serve([...flags, "--endpoint-interval", "3s"]);
  const readAt = async () => {
    const { endpoints } = await agent.snapshot();
    expect(endpoints.map(({ up, detail }) => up || detail)).toEqual([true, true]);
    return Math.min(...endpoints.map(({ at }) => at));
  };
  /** Asks for readings that nobody has asked for yet, and does not read the answer. */
  const stall = async () => {
    const before = await eventually(readAt);
    await eventually(async () => expect(await readAt()).toBeGreaterThan(before));
    return new Promise<IncomingMessage>((resolve, reject) => {
      const request = get(`${agent.url}/metrics/endpoints`, { agent: false }, resolve).on("error", reject);
      request.on("response", (response) => response.on("error", () => {}));
    });
  };
  onTestFinished(async () => void (await Promise.all([agent.stop(), ...engines.map((engine) => engine.stop())])));
  return { agent, stall };
}

describe.concurrent("slow readers", () => {
  it("lose the oldest answer when the budget is full, while the newest is whole and /metrics answers", async ({
    onTestFinished,
  }) => {
    const { agent, stall } = await serveLargeEndpoints(onTestFinished);
    const oldest = await stall();
    await stall();
    const newest = await stall();
    await expect(finished(oldest.resume())).rejects.toThrow("aborted");
    expect((await text(newest)).match(/^wide\{/gm)).toHaveLength(2 * SERIES);
    expect(await agent.get("/metrics")).toContain("accel_build_info");
  });

  it("may have four requests waiting on a connection, and not five", async () => {
    const agent = await serve(["--demo"]);
    const answersTo = async (requests: number) => {
      const start = "GET /metrics HTTP/1.1\r\nHost: agent\r\n";
      const socket = connect(Number(new URL(agent.url).port), "127.0.0.1");
      socket.write(`${`${start}\r\n`.repeat(requests - 1)}${start}Connection: close\r\n\r\n`);
      return (await text(socket)).split("HTTP/1.1 200").length - 1;
    };
    expect([await answersTo(4), await answersTo(5)]).toEqual([4, 0]);
    expect((await agent.stop()).code).toBe(0);
  });

  it("are cut off after 30 s even though they never fall silent", async ({ onTestFinished }) => {
    const { stall } = await serveLargeEndpoints(onTestFinished);
    const response = await stall();
    const began = performance.now();
    // At 220 kB a second the kernel takes more from the agent every few seconds, and the whole would take a minute.
    const sip = setInterval(() => response.read(22_000), 100);
    onTestFinished(() => clearInterval(sip));
    await expect(finished(response)).rejects.toThrow("aborted");
    expect(performance.now() - began).toBeGreaterThan(25_000);
  });
});
