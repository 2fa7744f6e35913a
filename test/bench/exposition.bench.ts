// The time to read a body against its size, and what eight vLLM-sized endpoints cost with their HTTP.
import { setTimeout as sleep } from "node:timers/promises";
import { noFacts } from "../../agent/model/source.ts";
import { endpoints } from "../../agent/sources/inference/endpoints/index.ts";
import { MAX_BODY_BYTES } from "../../agent/sources/inference/endpoints/readers/client.ts";
import { readingOf } from "../../agent/sources/inference/endpoints/reading.ts";
import { systemClock } from "../../common/clock.ts";
import { startEngine } from "../simulators/engine/index.ts";
import { aContext } from "../support/builders.ts";
import { scratch } from "../support/processes.ts";
import { STAGE_SECONDS, table, verdicts } from "./harness.ts";

const SIZES = [1 / 64, 1 / 8, 1].map((part) => part * MAX_BODY_BYTES);

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function bodyOf(size: number, piece: (index: number) => string) {
  let text = "first 1\n";
  for (let index = 0; text.length + piece(index).length <= size; index++) text += piece(index);
  return Buffer.from(text);
}

/** The least of three tries, each of which reads `MAX_BODY_BYTES` in all. */
async function msPerMebibyte(body: Buffer) {
  const tries: number[] = [];
  const count = Math.round(MAX_BODY_BYTES / body.length);
  while (tries.length < 3) {
    const before = cpuMs();
    for (let read = 0; read < count; read++) await readingOf({ body, contentType: "" }, true);
    tries.push(((cpuMs() - before) * 2 ** 20) / (count * body.length));
  }
  return Math.min(...tries);
}

async function percentOfCore(urls: string[], interval: string, seconds: number) {
  const flags = { endpoint: urls, "endpoint-interval": interval, "proc-root": scratch() };
  const [, source] = await endpoints.create(aContext(flags, systemClock));
  await source.sample(noFacts());
  await sleep(2500);
  const [before, began] = [cpuMs(), performance.now()];
  for (let second = 0; second < seconds; second++) await sleep(1000, await source.sample(noFacts()));
  await source.close?.();
  return (100 * (cpuMs() - before)) / (performance.now() - began);
}

export async function run() {
  const engines = await Promise.all(Array.from({ length: 8 }, () => startEngine()));
  const urls = engines.map(({ url }) => url);
  // As many readings as in an agent's first ten minutes, after which the compiler has done its work.
  await percentOfCore(urls, "100ms", 10);
  const percent = await percentOfCore(urls, "5s", STAGE_SECONDS);
  const rank = await (await fetch(`${engines[0].url}/metrics`)).text();
  await Promise.all(engines.map((engine) => engine.stop()));

  const shapes: Record<string, (index: number) => string> = {
    "vLLM ranks": (index) => rank.replaceAll('engine="0"', `engine="${index}"`),
    "plain series": (index) => `frames_total{camera="${index}"} ${index}\n`,
    "one name a line": (index) => `# TYPE runtime_${index} summary\nruntime_${index} 1\n`,
    "malformed lines": () => `a{${'b="c",'.repeat(500)}\n`,
  };
  const rows: [string, ...number[]][] = [];
  for (const [name, piece] of Object.entries(shapes)) {
    rows.push([name]);
    for (const size of SIZES) rows.at(-1)!.push(await msPerMebibyte(bodyOf(size, piece)));
  }
  console.log(table([["CPU ms for each MiB", ...SIZES.map((size) => `${size / 1024} KiB`)], ...rows]));
  console.log(
    verdicts([
      ["Cost of a byte, 8 MiB against 128 KiB", Math.max(...rows.map(([, small, , large]) => large / small)), 2],
    ]),
  );
  console.log(`8 endpoints, read every 5 s: ${percent.toFixed(2)}% of a core`);
}
