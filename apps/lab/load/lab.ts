import { probeTrouble } from "../measures/bottleneck.ts";
import type { Request, Sender } from "../client/sender.ts";
import type { Target } from "../client/target.ts";
import type { Options } from "./options.ts";
import type { Progress } from "./progress.ts";
import { promptOf } from "./prompts.ts";
import { type Random, randomFor } from "../stats/random.ts";
import type { Turn } from "../results/manifest.ts";
import { type ExperimentName, FAILURES, type Row, rounded } from "../results/rows.ts";
import type { Results } from "../results/writer.ts";
import type { Setup } from "./setup.ts";
import type { Observer } from "../telemetry/observer.ts";
import type { Timeline } from "../client/timeline.ts";

export interface Step {
  name: string;
  level?: number;
  round?: number;
}

export type Send = (target: Target, request: Request) => Promise<Row>;

/** All that an experiment works with. */
export interface Lab {
  targets: readonly Target[];
  options: Options;
  timeline: Timeline;
  /** The same stream for the same seed, experiment and key. */
  random(...key: (string | number)[]): Random;
  /** A prompt that no other request of the run has. */
  prompt(tokens: number): string;
  /** Runs `work` as a stretch of `step`, and records its requests and the telemetry of `targets` meanwhile. */
  turn(step: Step, targets: readonly Target[], work: (send: Send) => Promise<unknown>): Promise<Row[]>;
  /** The largest KV cache among the target's engines, where one is known. */
  kvCapacityTokens(target: Target): number | undefined;
  /** Tells the user now, and the reader of the results later. */
  note(text: string): void;
}

export interface Bench {
  setup: Setup;
  timeline: Timeline;
  sender: Sender;
  observer: Observer;
  results: Results;
  progress: Progress;
  watchStrain?(): () => Turn["probe"];
  /** Called with what a request that nobody awaits yet could not record. */
  halt(error: unknown): void;
}

/** A lab whose run can be broken off: `interrupt` records the turn under way. */
export function openLab(bench: Bench, experiment: ExperimentName): Lab & { interrupt(): void } {
  const { setup, timeline, observer, results, progress } = bench;
  const words = randomFor(setup.options.seed, experiment, "prompts");
  const told = new Set<string>();
  let recordInterrupted: (() => void) | undefined;
  let interrupted = false;

  function tellOnce(subject: string, text: string): void {
    if (!told.has(subject)) progress.say(text);
    told.add(subject);
  }

  const turn: Lab["turn"] = async ({ name: step, level, round = 1 }, targets, work) => {
    const rows: Row[] = [];
    const startMs = timeline.now();
    const watch = observer.watch();
    const strain = bench.watchStrain?.();
    progress.step(`${step}, ${targets.map(({ name }) => name).join(" + ")}`);

    const record = (endMs: number, probe: Turn["probe"]): void => {
      const times = { startMs: rounded(startMs, 2), endMs: rounded(endMs, 2) };
      const shared = targets.length > 1;
      const turns = targets.map((target) => {
        const telemetry = watch.summarize(target, endMs, shared);
        return { experiment, step, target: target.name, round, ...times, shared, interrupted, probe, telemetry };
      });
      results.addTurns(turns);
      const trouble = probeTrouble(
        rows.filter(({ phase }) => phase === "measure"),
        turns,
      );
      if (trouble) tellOnce("probe", `The probe itself is the bottleneck in ${experiment}, ${step}: ${trouble}.`);
    };
    recordInterrupted = () => record(timeline.now(), strain?.());

    await work(async (target, request) => {
      const measured = await bench.sender(target, request);
      try {
        const row = results.addRow({ experiment, step, level, round, ...measured });
        rows.push(row);
        progress.count(row.outcome === "ok");
        if (row.outcome !== "ok") {
          tellOnce(`${row.target} ${row.outcome}`, `${row.target}, ${step}: ${FAILURES[row.outcome]}: ${row.detail}`);
        }
        return row;
      } catch (error) {
        bench.halt(error);
        return new Promise(() => {});
      }
    });

    const [endMs, probe] = [timeline.now(), strain?.()];
    recordInterrupted = () => record(endMs, probe);
    await watch.settle(endMs);
    recordInterrupted = undefined;
    progress.waited(timeline.now() - endMs);
    record(endMs, probe);
    return rows;
  };

  return {
    targets: setup.targets,
    options: setup.options,
    timeline,
    turn,
    random: (...key) => randomFor(setup.options.seed, experiment, ...key),
    prompt: (tokens) => promptOf(words, tokens, setup.tokenization),
    kvCapacityTokens: observer.kvCapacityTokens,
    note(text) {
      progress.say(text);
      results.addNote(text);
    },
    interrupt() {
      interrupted = true;
      recordInterrupted?.();
    },
  };
}
