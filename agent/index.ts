// The agent as a library. Everything that is exported here is public, and keeps working in later releases.

import { messageOf } from "../common/errors.ts";
import { type Log, silentLog } from "../common/log.ts";
import { UsageError } from "../common/settings/setting.ts";
import type { Snapshot } from "./model/snapshot.ts";
import { type SourceOptions, settingsFromOptions } from "./options.ts";
import { SAMPLING_SETTINGS, startSampling } from "./sampling.ts";

export type { Log } from "../common/log.ts";
export type * from "./model/schemas/device.ts";
export type * from "./model/schemas/endpoint.ts";
export type * from "./model/schemas/engine.ts";
export type * from "./model/schemas/finding.ts";
export type * from "./model/schemas/health.ts";
export type * from "./model/schemas/host.ts";
export type * from "./model/schemas/job.ts";
export type * from "./model/schemas/pod.ts";
export type * from "./model/schemas/snapshot.ts";
export * from "./model/schemas/words.ts";
export type * from "./model/schemas/workload.ts";
export type { Duration } from "./options.ts";

export interface AgentOptions extends SourceOptions {
  /** Hears when a source fails or recovers. A pino logger fits. Without one, nothing is written. */
  log?: Log;
}

export interface Agent {
  /** The latest snapshot. */
  snapshot(): Snapshot;
  /** Calls `listener` with each new snapshot, and returns the function that ends this. */
  subscribe(listener: (snapshot: Snapshot) => void): () => void;
  /** The latest snapshot and each later one, until the agent stops. A reader that falls behind skips to the latest. */
  snapshots(): AsyncGenerator<Snapshot, void>;
  /** Releases the devices and ends the agent's processes, within 2 s. */
  stop(): Promise<void>;
}

const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;

/** Starts to sample, and resolves once a snapshot has its rates and lanes, or after 10 s with what there is. */
export async function createAgent({ log = silentLog, ...options }: AgentOptions = {}): Promise<Agent> {
  if (!LOG_LEVELS.every((level) => typeof log?.[level] === "function")) {
    throw new UsageError(`the option "log" accepts a logger with the methods ${LOG_LEVELS.join(", ")}`);
  }
  const sampler = await startSampling(settingsFromOptions(options, SAMPLING_SETTINGS), log, { keepsState: true });
  await sampler.warmedUp();

  let isStopped = false;
  const waitingReaders = new Set<() => void>();
  function wakeReaders(): void {
    for (const wake of waitingReaders) wake();
    waitingReaders.clear();
  }
  sampler.subscribe(wakeReaders);

  return {
    snapshot: sampler.snapshot,
    subscribe(listener) {
      // One listener that throws must not keep the snapshot from those after it.
      return sampler.subscribe((snapshot) => {
        try {
          listener(snapshot);
        } catch (error) {
          log.error({ err: error }, `a listener failed: ${messageOf(error)}`);
        }
      });
    },
    async *snapshots() {
      while (!isStopped) {
        const snapshot = sampler.snapshot();
        yield snapshot;
        if (!isStopped && sampler.snapshot() === snapshot) await new Promise<void>((wake) => waitingReaders.add(wake));
      }
    },
    async stop() {
      isStopped = true;
      wakeReaders();
      await sampler.stop();
    },
  };
}

/** Checks a snapshot that came as JSON, such as from `/api/v1/snapshot` of this or another release. */
export async function parseSnapshot(json: unknown): Promise<Snapshot> {
  // The schema library is loaded only here, so that a program that only samples does not pay for it.
  const parser = await import("./model/parse-snapshot.ts");
  return parser.parseSnapshot(json);
}
