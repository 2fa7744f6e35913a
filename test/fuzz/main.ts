// `npm run fuzz [NAME…]`: the property tests with many runs and a new seed, then the growth check, one process at a time.
import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/processes.ts";

const HEAP_MIB = 512;
const names = process.argv.slice(2);
const seconds = Number(process.env.FUZZ_SECONDS ?? 600);
const env = {
  ...process.env,
  FUZZ_SEED: process.env.FUZZ_SEED ?? `${randomInt(2 ** 31)}`,
  FUZZ_RUNS: process.env.FUZZ_RUNS ?? "10000",
  NODE_OPTIONS: `--max-old-space-size=${HEAP_MIB}`,
};

/** `timeout` ends the whole process group, and so also a worker that is stuck in a loop. */
function passes(name: string, args: string[], limit = seconds) {
  const command = ["--signal=KILL", `${limit}`, process.execPath, ...args];
  const { status, signal } = spawnSync("timeout", command, { cwd: ROOT, env, stdio: ["ignore", "inherit", "inherit"] });
  if (status !== 0)
    console.error(`FAILED ${name}${signal || status! > 128 ? `: over ${limit} s or ${HEAP_MIB} MiB` : ""}`);
  return status === 0;
}

const files = readdirSync(join(ROOT, "test"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".fuzz.test.ts") && (names.length === 0 || names.some((name) => file.includes(name))))
  .sort();
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project=unit", "--reporter=dot", "--testTimeout=0"];
const replay = `FUZZ_SEED=${env.FUZZ_SEED} FUZZ_RUNS=${env.FUZZ_RUNS}`;
console.log(replay);
const results = [
  ...files.map((file) => passes(file, [...vitest, join("test", file)])),
  passes("the growth check", ["--import=tsx", "test/fuzz/growth.ts", ...names], 5 * seconds),
];
const failed = results.filter((passed) => !passed).length;
console.log(
  failed > 0 ? `${failed} of ${results.length} failed; repeat with ${replay}` : `All ${results.length} passed`,
);
process.exitCode = failed > 0 ? 1 : 0;
