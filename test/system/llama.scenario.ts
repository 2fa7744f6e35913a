import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../support/command.ts";
import { startLlama, tinyModel } from "../support/llama.ts";
import { parseMetrics } from "../support/metrics.ts";
import { eventually, scratch, start } from "../support/processes.ts";
import { tool } from "../support/tools.ts";

const DISCOVERING = { env: { ACCELENS_DISCOVER: undefined } };

function complete(url: string, request: object, signal = AbortSignal.timeout(60_000)) {
  const body = JSON.stringify({ prompt: "the first", ignore_eos: true, ...request });
  return fetch(`${url}/v1/completions`, { method: "POST", body, signal });
}

const json = async (url: string): Promise<any> => (await fetch(url, { signal: AbortSignal.timeout(10_000) })).json();

export async function realRequests(lengths: number[]) {
  const llama = await startLlama({ port: 7001 });
  await startLlama({ port: 7002, metrics: false });
  await startLlama({ port: 7003, args: ["--api-key", "sk-secret"] });
  const agent = await serve([], DISCOVERING);

  for (const length of lengths) {
    assert.equal((await complete(llama.url, { prompt: `the first ${length}`, max_tokens: length })).status, 200);
  }
  const direct = parseMetrics(await (await fetch(`${llama.url}/metrics`)).text());
  const own = ["prompt_tokens", "tokens_predicted"].map((name) => direct.value(`llamacpp:${name}_total`));

  return eventually(async () => {
    const [metrics, { endpoints }] = [await agent.metrics(), await agent.snapshot()];
    const labels = { engine: "llamacpp", model: "tiny", endpoint: llama.address };
    const ours = ["prompt", "generated"].map((kind) => metrics.value(`accel_engine_${kind}_tokens_total`, labels));
    assert.deepEqual([ours, endpoints.length], [own, 3]);
    return { pid: llama.pid, endpoints, ours, printed: metrics.text + JSON.stringify(endpoints) + agent.output.stderr };
  });
}

/** One reply that goes on until its client hangs up. */
export async function longReply() {
  const llama = await startLlama({ port: 7001, slots: 1, args: ["--context-shift"] });
  const agent = await serve([], DISCOVERING);
  await eventually(async () => assert.equal((await agent.snapshot()).engines.length, 1));
  // The tiny model would make thousands of tokens a second, so it runs for only a tenth of the time.
  const brake = setInterval(() => {
    llama.child.kill("SIGCONT");
    setTimeout(() => llama.child.kill("SIGSTOP"), 10);
  }, 100);

  const hangUp = new AbortController();
  const reply = await complete(llama.url, { max_tokens: 1e7, stream: true, timings_per_token: true }, hangUp.signal);
  const timings: { tokens: number; ms: number }[] = [];
  const listen = async () => {
    for await (const text of reply.body!.pipeThrough(new TextDecoderStream())) {
      const [, tokens, ms] = /"predicted_n":(\d+),"predicted_ms":([\d.]+),/.exec(text) ?? [];
      if (tokens) timings.push({ tokens: Number(tokens), ms: Number(ms) });
    }
  };
  const listening = listen().catch(() => {});

  // A rate looks back 10 to 15 s, so the first that lies wholly within the reply comes after that.
  await sleep(16_000);
  const ratesByTokens = new Map<number, number>();
  for (let second = 0; second < 17; second++) {
    const [engine] = (await agent.snapshot()).engines;
    if (engine) ratesByTokens.set(engine.counters.generatedTokens, engine.rates.generatedTokensPerSecond ?? 0);
    await sleep(1000);
  }
  hangUp.abort();
  await listening;
  clearInterval(brake);
  await sleep(100);
  llama.child.kill("SIGCONT");

  const last = timings.at(-1)!;
  const afterwards = await eventually(async () => {
    const [engine] = (await agent.snapshot()).engines;
    assert.equal(engine.requestsRunning, 0);
    return engine.counters.generatedTokens;
  });
  // The server's speed follows the load of this machine, so each of our rates is set against the same part of the reply.
  const rates = Array.from(ratesByTokens, ([tokens, ours]) => {
    const end = timings.findLast((timing) => timing.tokens <= tokens)!;
    const own = [10_000, 15_000].map((windowMs) => {
      const start = timings.findLast(({ ms }) => ms <= end.ms - windowMs) ?? timings[0];
      return (1000 * (end.tokens - start.tokens)) / (end.ms - start.ms);
    });
    return { ours, own };
  });
  return { rates, seconds: last.ms / 1000, afterwards, received: last.tokens };
}

// Under tsx, a failing `assert.ok` without a message can search this file for its own text for minutes, so none is used.
export async function sleeper() {
  const llama = await startLlama({ port: 7001, args: ["--sleep-idle-seconds", "4"] });
  const fallsAsleep = () => eventually(async () => assert.equal((await json(`${llama.url}/props`)).is_sleeping, true));
  await fallsAsleep();
  const agent = await serve(["--endpoint-interval", "1s"], DISCOVERING);
  const naming = await serve(["--endpoint", llama.address]);
  const engines = (check: (engine: any) => void) =>
    eventually(async () => {
      const { engines } = await agent.snapshot();
      check(engines[0]);
      return engines;
    });
  const asleep = await engines((engine) => assert.equal(engine.asleep, true));
  await eventually(async () => assert.equal((await naming.snapshot()).engines[0].asleep, true));
  await sleep(3000);

  await (await complete(llama.url, { max_tokens: 600 })).text();
  const working = await engines((engine) => assert.equal(engine.counters.generatedTokens, 600));
  await fallsAsleep();
  await engines((engine) => assert.equal(engine.asleep, true));
  await sleep(2000);
  return { asleep, working, wakings: llama.output.stderr.match(/server is exiting sleeping state/g)?.length };
}

export async function router() {
  const folder = scratch();
  for (const name of ["first", "second", "third"]) copyFileSync(tinyModel(), join(folder, `${name}.gguf`));
  const presets = join(scratch(), "presets.ini");
  writeFileSync(presets, "[second]\nsleep-idle-seconds = 1\n");
  const flags = ["--models-dir", folder, "--models-preset", presets, "--port", "8080", "--metrics", "--threads", "1"];
  start(tool("llama-server"), flags);
  const url = "http://127.0.0.1:8080";
  const statesOf = async () =>
    Object.fromEntries((await json(`${url}/models`)).data.map(({ id, status }) => [id, status.value]));
  await eventually(statesOf);
  for (const model of ["first", "second"]) await (await complete(url, { model, max_tokens: 40 })).text();
  await eventually(async () => assert.equal((await statesOf()).second, "sleeping"));

  const discovering = await serve(["--endpoint-interval", "1s"], DISCOVERING);
  const naming = await serve(["--endpoint", url, "--endpoint-interval", "1s"]);
  const modelsOf = (agent: typeof naming) =>
    eventually(async () => {
      const { engines } = await agent.snapshot();
      assert.equal(engines.length, 2);
      return Object.fromEntries(
        engines.map((one) => [one.model, one.asleep ? "asleep" : one.counters.generatedTokens]),
      );
    });
  const discovered = await modelsOf(discovering);
  const named = await modelsOf(naming);
  const states = await statesOf();

  await fetch(`${url}/models/unload`, { method: "POST", body: JSON.stringify({ model: "first" }) });
  const afterUnloading = await eventually(async () => {
    const { endpoints } = await discovering.snapshot();
    assert.equal(endpoints.length, 2);
    return endpoints.map(({ up }) => up);
  });
  return { discovered, named, states, afterUnloading };
}
