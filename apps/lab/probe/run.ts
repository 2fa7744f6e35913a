import { VERSION } from "../../../common/version.ts";
import { announcement } from "./announce.ts";
import { findTargets } from "../client/models.ts";
import { serverTextCleaner } from "../client/secrets.ts";
import { createSender } from "../client/sender.ts";
import { type Address, shownUrl } from "../client/target.ts";
import type { Transport } from "../client/transport.ts";
import { EXPERIMENTS } from "./experiments/index.ts";
import { warmUp } from "../load/patterns.ts";
import { type Bench, openLab } from "../load/lab.ts";
import type { Options } from "../load/options.ts";
import { type Screen, showProgress } from "../load/progress.ts";
import type { Manifest } from "../results/manifest.ts";
import { type ExperimentName, RESULTS_VERSION } from "../results/rows.ts";
import { openResults, type Results } from "../results/writer.ts";
import { type Setup, setUp } from "../load/setup.ts";
import { observe } from "../telemetry/observer.ts";
import type { Sources } from "../telemetry/sources.ts";
import type { Timeline } from "../client/timeline.ts";

/** What is probed: real servers, or the simulator. */
export interface World extends Pick<Bench, "watchStrain"> {
  simulated: boolean;
  addresses: readonly Address[];
  timeline: Timeline;
  transport: Transport;
  /** The caller stops what this starts. */
  telemetry(): Promise<Pick<Sources, "feeds" | "notes">>;
}

export interface Run {
  experiments: readonly [ExperimentName, ...ExperimentName[]];
  options: Options;
  /** Called once the targets have proved usable, so that a failed start leaves nothing behind. */
  folder(startedAt: string): string;
  screen: Screen;
  /** Resolves when the user wants to stop. */
  stop: Promise<unknown>;
}

export interface Ending {
  /** Missing when it was stopped before any result. */
  folder?: string;
  interrupted: boolean;
}

function manifestOf(
  world: World,
  { options, targets, notes }: Setup,
  startedAt: string,
  clean: (text: string) => string,
): Manifest {
  const { seed, slo, model: _model, api: _api, ...settings } = options;
  return {
    version: RESULTS_VERSION,
    state: "running",
    simulated: world.simulated,
    startedAt,
    durationSeconds: 0,
    versions: { accelens: VERSION, node: process.versions.node },
    seed,
    settings,
    slo,
    targets: targets.map((target) => ({
      name: target.name,
      url: shownUrl(target),
      model: target.model,
      api: target.dialect.api,
      server: target.server && clean(target.server),
      headerNames: Object.keys(target.headers),
    })),
    hardware: [],
    rows: {},
    notes,
    turns: [],
  };
}

/** Runs the experiments and writes their results. However it ends, all that finished is on disk. */
export async function runProbe(world: World, run: Run): Promise<Ending> {
  const { timeline, transport, addresses, watchStrain } = world;
  const startedAt = new Date().toISOString();
  const progress = showProgress(run.screen, timeline.now);
  const clean = serverTextCleaner(addresses);
  const link = { transport, timeline, timeoutMs: run.options.timeoutMs };
  const exchange = createSender(link, clean);
  let ended = false;
  // Once the run has ended nothing more is sent, and whatever waits for a request waits for ever.
  const sender: Bench["sender"] = async (target, request) => {
    const row = ended ? undefined : await exchange(target, request);
    return row && !ended ? row : new Promise(() => {});
  };
  let halt: Bench["halt"] = () => {};
  const halted = new Promise<never>((_, reject) => {
    halt = reject;
  });
  let results: Results | undefined;
  let lab: ReturnType<typeof openLab> | undefined;
  let agentNotes: readonly string[] = [];

  async function experiment(): Promise<"complete"> {
    const found = await findTargets(link, addresses, run.options, clean);
    for (const line of announcement(run.experiments, found, run.options)) progress.say(line);
    const { feeds, notes } = await world.telemetry();
    agentNotes = notes;
    const longest = Math.max(...run.experiments.map((name) => EXPERIMENTS[name].longestPrompt(run.options)));
    const setup = await setUp(sender, found, run.options, Math.max(longest, run.options.promptTokens));
    for (const note of [...notes, ...setup.notes]) progress.say(note);

    const observer = observe(feeds, setup.targets, timeline);
    const current = () => ({ hardware: observer.hardware(), durationSeconds: timeline.now() / 1000 });
    results = openResults(run.folder(startedAt), manifestOf(world, setup, startedAt, clean), current);
    for (const row of setup.rows) results.addRow({ experiment: run.experiments[0], step: "set-up", round: 1, ...row });
    progress.say(`Results go to ${results.folder} as they come; Ctrl-C keeps them.`);
    const { options, pace, targets } = setup;
    const warming = options.warmup * pace(options.promptTokens, options.outputTokens);
    progress.plan(run.experiments.map((name) => targets.length * (warming + EXPERIMENTS[name].seconds(options, pace))));
    await observer.watch().settle(timeline.now());
    for (const name of run.experiments) {
      progress.begin(name);
      lab = openLab({ setup, timeline, sender, observer, results, progress, watchStrain, halt }, name);
      await warmUp(lab);
      await EXPERIMENTS[name].run(lab);
    }
    return "complete";
  }

  let state: Manifest["state"] = "failed";
  try {
    state = await Promise.race([experiment(), run.stop.then(() => "interrupted" as const), halted]);
    return { folder: results?.folder, interrupted: state === "interrupted" };
  } finally {
    ended = true;
    timeline.close();
    transport.close();
    progress.close();
    lab?.interrupt();
    for (const note of agentNotes) results?.addNote(note);
    results?.finish(state);
  }
}
