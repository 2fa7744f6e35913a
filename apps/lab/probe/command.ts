import { join } from "node:path";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { oneOf } from "../../../common/settings/values.ts";
import { stopRequested } from "../../../common/signals.ts";
import { printable } from "../../../common/text/printable.ts";
import { concludeRun } from "../analyze/command.ts";
import { httpTransport } from "../client/transport.ts";
import { readAddresses, readApiKey, readOptions } from "../load/options.ts";
import { EXPERIMENT_NAMES, REPORT_FILE } from "../results/rows.ts";
import { checkFolder, newFolder } from "../results/writer.ts";
import { type Run, runProbe, type World } from "./run.ts";
import * as flags from "../settings/probe.ts";
import { DEMO } from "../simulator/demo.ts";
import { simulate } from "../simulator/world.ts";
import { watchStrain } from "./strain.ts";
import { openSources, type Sources } from "../telemetry/sources.ts";
import { realTimeline } from "../client/timeline.ts";

const INTERRUPTED = 130;
const experimentName = oneOf([...EXPERIMENT_NAMES, "characterize"]);

function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

function experimentsOf(
  name: NonNullable<ReturnType<typeof experimentName.parse>>,
  targets: number,
): Run["experiments"] {
  if (name === "decompose" && targets < 2) {
    throw new UsageError(
      "decompose needs at least two --target: baseline, disaggregated, and if possible decode-direct",
    );
  }
  if (name !== "characterize") return [name];
  const [first, ...others] = EXPERIMENT_NAMES;
  if (targets < 2) say("decompose is left out: it needs at least two targets.");
  return [first, ...others.filter((one) => one !== "decompose" || targets > 1)];
}

export async function probe(setting: Settings, operand: string | undefined): Promise<number> {
  const isDemo = setting(flags.demo);
  const name = experimentName.parse(operand ?? (isDemo ? "characterize" : ""));
  if (!name)
    throw new UsageError(
      `name an experiment${operand ? `, not "${operand.slice(0, 20)}"` : ""}: ${experimentName.accepts}`,
    );
  if (isDemo && setting(flags.target).length > 0)
    throw new UsageError("--demo has targets of its own; leave out --target");
  const out = setting(flags.out);
  const options = readOptions(setting);
  const apiKey = isDemo ? undefined : readApiKey(setting, process.env);
  let sources: Promise<Sources> | undefined;
  const world: World = isDemo
    ? simulate(DEMO, options.slo)
    : {
        simulated: false,
        addresses: readAddresses(setting, apiKey),
        timeline: realTimeline(),
        transport: httpTransport(),
        watchStrain,
        telemetry() {
          sources = openSources(setting, world.addresses);
          return sources;
        },
      };
  checkFolder(out);
  const experiments = experimentsOf(name, world.addresses.length);
  if (isDemo)
    say(
      "Simulated: the servers and their devices are made up, and nothing is sent. Simulated minutes pass in seconds.",
    );
  if (apiKey) say(`Every target is sent the API key from ${apiKey.origin}.`);

  const { folder, interrupted } = await runProbe(world, {
    experiments,
    options,
    folder: (startedAt) => out ?? newFolder(startedAt, isDemo ? `simulated-${name}` : name),
    screen: process.stderr,
    stop: stopRequested(),
  }).finally(() =>
    sources?.then(
      ({ stop }) => stop(),
      () => {},
    ),
  );

  if (interrupted)
    say(folder ? "Interrupted. All requests that had finished are kept." : "Interrupted before any result.");
  if (folder === undefined) return INTERRUPTED;
  const report = join(folder, REPORT_FILE);
  const everyTargetAnswered = concludeRun(folder, report);
  say(`Report: ${report}`);
  say(`All tables: accelens analyze ${folder}`);
  if (interrupted) return INTERRUPTED;
  return everyTargetAnswered ? 0 : 1;
}
