import { type Clock, maxAgeMs } from "../../../../common/clock.ts";
import type { HostAddress } from "../../../../native-bindings/dcgm/engine.ts";
import { type CallOptions, DriverProcess } from "../../../access/driver/process.ts";
import type { Device } from "../../../model/device.ts";
import type { DriverUse } from "../../../model/snapshot.ts";
import { GpuState } from "./gpu-state.ts";
import { wantedGpu } from "./needs.ts";
import type { Problem } from "./problems.ts";
import type { EngineInfo, GpuReport, MeteredReply, Reply, Request } from "./protocol.ts";
import { LOCAL_HOST_ENGINE } from "./settings.ts";

const READ_DEADLINE_MS = 3000;
/** Setting up a watch gets this long, because DCGM has been reported to block for 33 s before it refuses one. */
const SET_UP_DEADLINE_MS = 60_000;
const SLOW_SET_UP_MS = 8000;
/**
 * An embedded engine takes the counters from a host engine. So one that was seen gets this long to come back, and
 * an embedded one looks this often for one that has started.
 */
const HOST_ENGINE_PATIENCE_MS = 60_000;

export interface SupervisorOptions {
  clock: Clock;
  periodMs: number;
  /** Without it, the local host engine is used, or else an embedded one. */
  host: HostAddress | undefined;
  /** Where libdcgm is now, best first. */
  libraries(): string[];
}

/** Keeps the DCGM process watching the GPUs that need it. The process exists only while it watches something. */
export class Supervisor {
  readonly #options: SupervisorOptions;
  readonly #process = new DriverProcess<Request, MeteredReply>(new URL("./child.js", import.meta.url));
  readonly #states = new Map<string, GpuState>();
  /** A set-up or a shutdown is under way. No sample waits for one. */
  #occupied = false;
  #closed = false;
  #hostSeenAt = Number.NEGATIVE_INFINITY;
  #lookedForHostAt = 0;
  #calls = 0;
  #spentMs = 0;
  engine: EngineInfo | undefined;

  constructor(options: SupervisorOptions) {
    this.#options = options;
  }

  /** What all DCGM processes so far have asked of the library. It is absent until the first call. */
  get use(): DriverUse | undefined {
    if (this.#calls === 0) return undefined;
    const periodSeconds = this.#options.periodMs / 1000;
    return { calls: this.#calls, seconds: Math.round(this.#spentMs * 1000) / 1e6, periodSeconds };
  }

  /** A report with neither a supplement nor a problem is of a GPU whose first values are yet to come. */
  async sample(devices: readonly Device[]): Promise<GpuReport[]> {
    let values: GpuReport[] = [];
    if (!this.#occupied) {
      if (devices.some((device) => this.#stateOf(device).isOutdated(device))) await this.#interrupt();
      if (devices.some((device) => this.#stateOf(device).watch)) values = await this.#read(devices);
      if (!this.#occupied && !this.#closed) this.#mend(devices);
    }
    return devices.map((device) => {
      const { problem, watch } = this.#stateOf(device);
      const supplement = values.find(({ uuid }) => uuid === device.uuid)?.supplement;
      return {
        uuid: device.uuid,
        problem,
        supplement,
        droppedLanes: watch?.droppedLanes,
        lacksInstances: watch?.lacksInstances,
      };
    });
  }

  /** Frees the counters. A later sample starts afresh. */
  async release(): Promise<void> {
    this.#states.clear();
    await this.#process.release();
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.release();
  }

  #stateOf({ uuid }: Device): GpuState {
    const state = this.#states.get(uuid) ?? new GpuState(this.#options.clock);
    this.#states.set(uuid, state);
    return state;
  }

  #mend(devices: readonly Device[]): void {
    const unwatched = devices.filter((device) => this.#stateOf(device).wantsWatch);
    if (unwatched.length > 0) this.#inBackground(this.#watch(unwatched));
    else if (devices.some((device) => this.#stateOf(device).wantsFreshStart)) this.#inBackground(this.#interrupt());
  }

  #inBackground(work: Promise<void>): void {
    this.#occupied = true;
    void work.finally(() => {
      this.#occupied = false;
    });
  }

  #interrupt(): Promise<void> {
    for (const state of this.#states.values()) state.interrupted();
    return this.#process.release();
  }

  async #ask(request: Request, options: CallOptions): Promise<Reply> {
    const { reply, failure } = await this.#process.call(request, options);
    if (failure) {
      const cause = `its process ${failure.detail}${failure.step ? ` in ${failure.step}` : ""}`;
      return { problem: { kind: "broken", cause } };
    }
    this.#calls += reply.spent.calls;
    this.#spentMs += reply.spent.ms;
    if (!reply.problem) this.engine = reply.engine;
    const sawHost = reply.problem ? reply.problem.kind === "handover" : !reply.engine.embedded;
    if (sawHost) this.#hostSeenAt = this.#options.clock.now();
    return reply;
  }

  async #watch(devices: readonly Device[]): Promise<void> {
    const { clock, host, periodMs } = this.#options;
    const states = devices.map((device) => this.#stateOf(device));
    const libraries = this.#options.libraries();
    if (libraries.length === 0) return this.#failAll({ kind: "not_installed" }, states);
    const mayEmbed = !host && clock.now() - this.#hostSeenAt > HOST_ENGINE_PATIENCE_MS;
    const target = { libraries, host: host ?? LOCAL_HOST_ENGINE, mayEmbed, periodMs };
    const gpus = devices.map(wantedGpu);
    const onWait = (step: string, waitedMs: number): void => {
      if (waitedMs >= SLOW_SET_UP_MS) for (const state of states) state.problem ??= { kind: "slow", cause: step };
    };
    const reply = await this.#ask({ kind: "watch", target, gpus }, { deadlineMs: SET_UP_DEADLINE_MS, onWait });
    this.#lookedForHostAt = clock.now();
    if (reply.problem) return this.#failAll(reply.problem, states);

    devices.forEach((device, index) => {
      const report = reply.gpus.find(({ uuid }) => uuid === device.uuid);
      if (report && !report.problem) states[index]?.watched(device, report);
      else states[index]?.failed(report?.problem ?? { kind: "unknown_gpu" });
    });
    if (![...this.#states.values()].some(({ watch }) => watch)) await this.#process.release();
  }

  #failAll(problem: Problem, unwatched: readonly GpuState[] = []): Promise<void> {
    for (const state of this.#states.values()) if (state.watch || unwatched.includes(state)) state.failed(problem);
    return this.#process.release();
  }

  async #read(devices: readonly Device[]): Promise<GpuReport[]> {
    const now = this.#options.clock.now();
    const looks = this.engine?.embedded && now - this.#lookedForHostAt >= HOST_ENGINE_PATIENCE_MS;
    if (looks) this.#lookedForHostAt = now;
    const lookFor = looks ? LOCAL_HOST_ENGINE : undefined;
    const reply = await this.#ask({ kind: "read", lookFor }, { deadlineMs: READ_DEADLINE_MS });
    if (reply.problem) {
      this.#inBackground(this.#failAll(reply.problem));
      return [];
    }
    const reports = reply.gpus.filter(({ uuid }) => devices.some((device) => device.uuid === uuid));
    this.#judge(reports, now);
    return reports;
  }

  /**
   * Gives the watches up when none of them delivers or is about to. Watches that are only paused are kept, because
   * whoever paused profiling will resume it, and the values then return by themselves.
   */
  #judge(reports: readonly GpuReport[], now: number): void {
    const silent = new Map<GpuState, Problem>();
    for (const { uuid, problem } of reports) {
      const state = this.#states.get(uuid);
      const watch = state?.watch;
      if (!state || !watch) continue;
      if (!problem) state.delivered(watch);
      else if (watch.phase === "new" && now - watch.since <= maxAgeMs(this.#options.periodMs)) continue;
      else if (problem.kind === "paused") state.problem = problem;
      else silent.set(state, problem);
    }
    const hopeless = silent.size === reports.length;
    for (const [state, problem] of silent) {
      if (hopeless) state.failed(problem);
      else if (state.watch) state.lagged(state.watch, problem);
    }
    if (hopeless) this.#inBackground(this.#interrupt());
  }
}
