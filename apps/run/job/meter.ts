import type { Agent } from "../../../agent/model/agent.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { prepareSampling } from "../../../agent/sampling.ts";
import { JOB_GROUPS, SOURCE_GROUPS } from "../../../agent/source-groups.ts";
import { processes, processesBeside } from "../../../agent/sources/processes/index.ts";
import { systemClock } from "../../../common/clock.ts";
import { within } from "../../../common/deadline.ts";
import { messageOf } from "../../../common/errors.ts";
import { silentLog } from "../../../common/log.ts";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { Usage } from "../usage/usage.ts";
import type { Outputs } from "./outputs.ts";
import { SamplingPace } from "./pace.ts";
import { recordFile } from "./settings.ts";
import { ProcessTree } from "./tree.ts";

/** The command waits for the first reading of the devices, but only until this long after our own start. */
const START_BY_MS = 650;
const FIRST_ROUND_PHASE_MS = 50;
const LAST_LOOK_MS = 2500;

/** Watches the devices for one command. Nothing that goes wrong in here reaches the command. */
export class Meter {
  readonly tree = new ProcessTree();
  readonly usage = new Usage();
  /** The first error of the sampler. */
  failure: string | undefined;
  /** Whether the driver may know the command under another PID, as it does from inside a container. */
  mayMissProcesses = false;
  readonly #outputs: Outputs;
  readonly #pace = new SamplingPace();
  #agent: Agent | undefined;
  #startedAt: number | undefined;
  #hasEnded = false;

  constructor(outputs: Outputs) {
    this.#outputs = outputs;
  }

  get latest(): Snapshot | undefined {
    return this.#agent?.snapshot();
  }

  fail(error: unknown): void {
    this.failure ??= messageOf(error);
  }

  /** Resolves when the command should start. It throws only for a mistake in the flags. */
  async prepare(setting: Settings): Promise<void> {
    await within(this.#startSampling(setting), START_BY_MS - systemClock.now());
  }

  begin(command: number, at: number): void {
    this.tree.adopt(command);
    this.#startedAt = at;
    this.usage.beginAt(at);
    // The reading from just before the start is the base of the first interval.
    if (this.#agent?.ready()) this.usage.add({ ...this.#agent.snapshot(), at }, () => false);
  }

  /** After a failure it waits for one more reading, in which the driver may report the fault that caused it. */
  async end(at: number, hasFailed: boolean): Promise<void> {
    this.#hasEnded = true;
    try {
      this.usage.endAt(at);
      const wasOnDevice = this.usage.result().devices.length > 0;
      if (hasFailed && wasOnDevice && this.#agent) this.usage.noteFindings(await this.#agent.next(LAST_LOOK_MS));
    } catch (error) {
      this.fail(error);
    }
    await this.#agent?.stop();
  }

  async #startSampling(setting: Settings): Promise<void> {
    const ownProcesses = processesBeside((pid) => this.tree.has(pid));
    const wanted = setting(recordFile) ? SOURCE_GROUPS : JOB_GROUPS;
    const groups = wanted.map((group) => (group === processes ? ownProcesses : group));
    try {
      const options = { groups, firstRoundPhaseMs: FIRST_ROUND_PHASE_MS, hurriedMs: () => this.#pace.periodMs };
      const agent = await prepareSampling(setting, silentLog, options);
      if (this.#hasEnded) return;
      this.#agent = agent;
      agent.subscribe((snapshot) => this.#take(snapshot));
      agent.start();
      while (this.#startedAt === undefined && !this.#hasEnded && !this.#hasFirstReading())
        await agent.next(START_BY_MS);
    } catch (error) {
      if (error instanceof UsageError && this.#startedAt === undefined) throw error;
      this.fail(error);
    }
  }

  #hasFirstReading(): boolean {
    if (!this.#agent?.ready()) return false;
    const { devices, sources } = this.#agent.snapshot();
    return devices.length > 0 || !sources.some(({ source, warming }) => warming && source !== "host");
  }

  #take(snapshot: Snapshot): void {
    if (this.#startedAt === undefined) return;
    try {
      this.#outputs.record(snapshot);
      if (this.#hasEnded) return;
      this.#pace.follow(snapshot, snapshot.at - this.#startedAt);
      this.tree.refresh(snapshot.at);
      this.usage.add(snapshot, ({ pid }) => this.tree.has(pid));
      this.mayMissProcesses ||= snapshot.sources.some(({ source, state }) => source === "processes" && state !== "ok");
    } catch (error) {
      this.fail(error);
    }
  }
}
