// `npm run drill`; see docs/testing.md#fault-drills.
import { randomInt } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError } from "commander";
import type { ValueType } from "../../common/settings/setting.ts";
import { duration, integer } from "../../common/settings/values.ts";
import { lacksNamespaces, startIsolated } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";
import { LIBFAKETIME } from "./agent.ts";
import type { Options } from "./run.ts";

const parserOf = (type: ValueType<number>) => (text: string) => {
  const value = type.parse(text);
  if (value === undefined) throw new InvalidArgumentError(`It accepts ${type.accepts}.`);
  return value;
};

const command = new Command("npm run drill --")
  .description("inject faults into `serve` while Prometheus scrapes it, and check every scrape")
  .option("--seed <N>", "chooses the faults and their times (default: a random one)", parserOf(integer(0, 2 ** 31)))
  .option(
    "--length <DURATION>",
    "how long it runs (default: 10m, or 30m with --soak)",
    parserOf(duration("20s", "24h")),
  )
  .option("--soak", "end the faults early, and check that memory and descriptors stay flat")
  .option("--lenient", "allow for a machine that is busy with other work")
  .option("--verbose", "print the agent's log too")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();

if (lacks("prometheus", "prlimit") || !LIBFAKETIME)
  command.error("the drill needs Prometheus, libfaketime and util-linux: run .ci/install-tools");
if (lacksNamespaces()) command.error("the drill needs namespaces of its own: run it as root, or allow user namespaces");

const { seed = randomInt(1_000_000), length, ...switches } = command.opts();
const options: Options = { seed, lengthMs: length ?? (switches.soak ? 30 : 10) * 60_000, ...switches };
console.log(`Seed ${seed}. + starts a fault and - ends it.`);

const entry = fileURLToPath(new URL("entry.ts", import.meta.url));
const drill = startIsolated(process.execPath, ["--import", "tsx", entry, JSON.stringify(options)]);
drill.child.stdout!.pipe(process.stdout);
drill.child.stderr!.pipe(process.stderr);
process.exitCode = (await drill.exited).code ?? 1;
