import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Owner } from "../../../../../agent/sources/inference/discovery/inspector.ts";
import { LlamaModel } from "../../../../../agent/sources/inference/endpoints/readers/llamacpp/model.ts";
import { Sleeper } from "../../../../../agent/sources/inference/endpoints/readers/llamacpp/sleeper.ts";
import type { Get } from "../../../../../agent/sources/inference/endpoints/readers/reader.ts";
import { scratch } from "../../../../support/processes.ts";

it("health probes that use the CPU do not make us keep a server awake, and its next reply is still read", async () => {
  const owner = { folder: scratch(), sleepSeconds: 60 } as Owner;
  const server = { ticks: 0, tokens: 0, asked: 0 };
  const get: Get = async () => {
    server.asked++;
    const body = `llamacpp:tokens_predicted_total ${server.tokens}\nllamacpp:requests_processing 0\n`;
    return { body: Buffer.from(body), contentType: "text/plain" };
  };
  const sleeper = new Sleeper(new LlamaModel(get), 5000);
  const readAfter = (ticks: number) => {
    server.ticks += ticks;
    writeFileSync(join(owner.folder, "stat"), `7 (llama-server) S 1 1 1 0 -1 0 0 0 0 0 ${server.ticks} 0`);
    return sleeper.read({ isRouter: false, asleep: false, hasMetrics: true, hasSlots: true }, owner);
  };

  for (let interval = 0; interval < 20; interval++) await readAfter(5 + (interval % 3));
  expect(server.asked).toBe(2);
  server.tokens = 40;
  expect((await readAfter(100)).engines).toMatchObject([{ counters: { generatedTokens: 40 } }]);
});
