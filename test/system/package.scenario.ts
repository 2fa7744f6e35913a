import assert from "node:assert/strict";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { environment } from "../support/command.ts";
import { startLlama } from "../support/llama.ts";
import { eventually, start } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";

/** Starts an agent with each command line, and gives what Prometheus has from each after one reply. */
export async function serveFromEach(launches: string[][], replyTokens: number) {
  const llama = await startLlama({ port: 7001 });
  const body = JSON.stringify({ prompt: "the first", max_tokens: replyTokens, ignore_eos: true });
  assert.equal((await fetch(`${llama.url}/v1/completions`, { method: "POST", body })).status, 200);

  const env = environment({ ACCELENS_DISCOVER: undefined });
  const addresses = launches.map(([command, ...args], index) => {
    const address = `127.0.0.1:${7100 + index}`;
    start(command, [...args, "--listen", address, "--no-dcgm", ...simulateNvml(["t4"]).args], { env });
    return address;
  });

  const prometheus = await startPrometheus([scrapeJob(...addresses)]);
  async function fromEachAgent(expression: string) {
    const rows = await prometheus.query(expression);
    assert.equal(rows.length, launches.length, expression);
    return rows.map((row) => row.value);
  }
  return eventually(async () => ({
    tokens: await fromEachAgent('accel_engine_generated_tokens_total{engine="llamacpp"}'),
    devices: await fromEachAgent("accel_device_up"),
  }));
}
