import { quantile } from "simple-statistics";
import { readRun } from "../../apps/lab/read/run.ts";
import { run as accelens } from "../support/command.ts";
import { type Asked, event, startOpenAi, token } from "../support/probe.ts";
import { scratch } from "../support/processes.ts";

const STREAMS = 256;
const TOKENS = 64;
const TOKEN_MS = 40;
const FIRST_TOKEN_MS = 50;
const TARGET_MS = 5;

/**
 * The real command keeps 256 streams open. The server times each request from its arrival to its first token; all
 * else in the probe's figure counts against the probe, the server's own delay in noticing a request included.
 */
export async function run(): Promise<void> {
  const serverMs = new Map<number, number>();
  const stream = ({ response, number }: Asked) => {
    const arrived = performance.now();
    // Streams that start together end apart, as real ones do. The prompt count carries the request's number.
    let left = number <= STREAMS + 3 ? TOKENS + (number % TOKENS) : TOKENS;
    const usage = { prompt_tokens: number, completion_tokens: left };
    const next = () => {
      if (!serverMs.has(number)) serverMs.set(number, performance.now() - arrived);
      response.write(token());
      if (--left > 0) setTimeout(next, TOKEN_MS * (0.5 + Math.random()));
      else response.end(`${event({ choices: [{ finish_reason: "length" }], usage })}data: [DONE]\n\n`);
    };
    setTimeout(next, FIRST_TOKEN_MS);
  };
  const { url } = await startOpenAi(stream);
  const folder = scratch();
  const flags = ["--concurrency", String(STREAMS), "--duration", "20s", "--warmup", "0", "--out", folder];
  const { code, stderr } = await accelens(["probe", "throughput", "--target", url, ...flags]);
  if (code !== 0) throw new Error(stderr);

  const { rows, manifest } = readRun(folder);
  const measured = rows.filter(({ phase }) => phase === "measure");
  const seen = measured.map(({ ttftMs }) => ttftMs!);
  const own = measured.map(({ promptTokens }) => serverMs.get(promptTokens!)!);
  const added = seen.map((ms, at) => ms - own[at]);
  const shift = quantile(seen, 0.99) - quantile(own, 0.99);
  const busy = Math.max(...manifest!.turns.map(({ probe }) => probe!.busy));
  const ms = (value: number) => `${value.toFixed(2)} ms`;
  console.log(
    `probe: ${STREAMS} open streams, ${(STREAMS * 1000) / TOKEN_MS} chunks a second, ${measured.length} requests`,
  );
  console.log(
    `  p99 time to first token: ${ms(quantile(own, 0.99))} at the server, ${ms(quantile(seen, 0.99))} in the results`,
  );
  console.log(
    `  added to the p99: ${ms(shift)} (target: at most ${TARGET_MS} ms, ${shift <= TARGET_MS ? "met" : "MISSED"})`,
  );
  console.log(`  added to each request: p50 ${ms(quantile(added, 0.5))}, p99 ${ms(quantile(added, 0.99))}`);
  console.log(`  the probe was busy for ${Math.round(busy * 100)}% of the time`);
}
