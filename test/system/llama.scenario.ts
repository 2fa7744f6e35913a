import assert from "node:assert/strict";
import { serve } from "../support/command.ts";
import { startLlama } from "../support/llama.ts";
import { parseMetrics } from "../support/metrics.ts";
import { eventually } from "../support/processes.ts";

export async function realRequests(lengths: number[]) {
  const llama = await startLlama({ port: 7001 });
  await startLlama({ port: 7002, metrics: false });
  await startLlama({ port: 7003, args: ["--api-key", "sk-secret"] });
  const agent = await serve([], { env: { ACCELENS_DISCOVER: undefined } });

  for (const length of lengths) {
    const body = JSON.stringify({ prompt: `the first ${length}`, max_tokens: length, ignore_eos: true });
    assert.equal((await fetch(`${llama.url}/v1/completions`, { method: "POST", body })).status, 200);
  }
  const direct = parseMetrics(await (await fetch(`${llama.url}/metrics`)).text());
  const own = ["prompt_tokens", "tokens_predicted"].map((name) => direct.value(`llamacpp:${name}_total`));

  return eventually(async () => {
    const [metrics, { endpoints }] = [await agent.metrics(), await agent.snapshot()];
    const labels = { engine: "llamacpp", endpoint: llama.address };
    const ours = ["prompt", "generated"].map((kind) => metrics.value(`accel_engine_${kind}_tokens_total`, labels));
    assert.deepEqual([ours, endpoints.length], [own, 3]);
    return { pid: llama.pid, endpoints, ours, printed: metrics.text + JSON.stringify(endpoints) + agent.output.stderr };
  });
}
