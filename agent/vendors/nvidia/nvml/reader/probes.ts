import type { LateGpu } from "../messages.ts";
import type { Gpu } from "./gpu.ts";
import { now } from "./time.ts";

/** A call is late when it takes this long, and several times as long as the driver usually does. */
const SHORTEST_PATIENCE_MS = 400;
const PATIENCE_FACTOR = 3;
/** How often a call that has not returned is looked at. A healthy one is back before the first look. */
const LOOK_MS = 100;

export interface ProbeListener {
  begins(gpu: Gpu): void;
  /** The call was not back at the first look, and is waited for up to `patienceMs`. */
  lingers(gpu: Gpu, patienceMs: number): void;
}

interface ProbeState {
  /** When the call that is under way began. */
  pendingSince?: number;
  /** When the first of an unbroken run of late calls began. */
  lateSince?: number;
  /** How long the latest call that returned took. */
  tookMs?: number;
}

/**
 * Lets the event loop deliver the results that other threads have ready. The first immediate may come before the loop
 * has looked for them, and only the second is sure to come after.
 */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
}

/**
 * Makes each GPU's first call of a round on another thread. A GPU that hangs then keeps only that thread, and this
 * process goes on with the other GPUs. A new process would have to wait for `nvmlInit`, which can take many seconds.
 */
export class Probes {
  readonly #states = new Map<Gpu, ProbeState>();
  readonly #verdicts = new Map<Gpu, boolean>();
  readonly #listener: ProbeListener;
  /** One timer serves all calls, since making and clearing one for each costs more than the call itself. */
  readonly #timer = setTimeout(() => this.#onLook?.(), LOOK_MS).unref();
  #onLook: (() => void) | undefined;
  /** The median over the GPUs, so that it follows a slow driver but not one slow GPU. */
  usualCallMs: number | undefined;

  constructor(listener: ProbeListener) {
    this.#listener = listener;
  }

  async beginRound(): Promise<void> {
    this.#verdicts.clear();
    const states = [...this.#states.values()];
    if (states.some(({ pendingSince }) => pendingSince !== undefined)) await nextTurn();
    const times = states.flatMap(({ tookMs }) => tookMs ?? []).sort((a, b) => a - b);
    this.usualCallMs = times[Math.floor((times.length - 1) / 2)];
  }

  /** Whether the GPU has answered in time in this round. It is asked once a round, and never while a call is stuck. */
  async answers(gpu: Gpu): Promise<boolean> {
    const verdict = this.#verdicts.get(gpu) ?? (await this.#ask(gpu));
    this.#verdicts.set(gpu, verdict);
    return verdict;
  }

  /** The GPUs that have not answered in this round. */
  late(): LateGpu[] {
    const late: LateGpu[] = [];
    for (const [gpu, answered] of this.#verdicts) {
      const { pendingSince, lateSince } = this.#states.get(gpu) ?? {};
      if (answered || pendingSince === undefined || lateSince === undefined) continue;
      const slowForMs = lateSince < pendingSince ? now() - lateSince : undefined;
      late.push({ index: gpu.identity.index, blockedMs: now() - pendingSince, slowForMs });
    }
    return late;
  }

  /** The time that the GPU's answer in this round took. */
  tookMs(gpu: Gpu): number {
    return this.#verdicts.get(gpu) ? (this.#states.get(gpu)?.tookMs ?? 0) : 0;
  }

  async #ask(gpu: Gpu): Promise<boolean> {
    const state = this.#states.get(gpu) ?? {};
    this.#states.set(gpu, state);
    if (state.pendingSince !== undefined) return false;

    this.#listener.begins(gpu);
    const began = now();
    state.pendingSince = began;
    const call = gpu.probe().then(() => {
      state.pendingSince = undefined;
      state.tookMs = now() - began;
    });
    await this.#untilNextLook(call);
    if (state.pendingSince !== undefined) {
      const patienceMs = Math.max(SHORTEST_PATIENCE_MS, PATIENCE_FACTOR * (this.usualCallMs ?? 0));
      this.#listener.lingers(gpu, patienceMs);
      while (state.pendingSince !== undefined && now() - began < patienceMs) await this.#untilNextLook(call);
    }
    const answered = state.pendingSince === undefined;
    state.lateSince = answered ? undefined : (state.lateSince ?? began);
    return answered;
  }

  /** Resolves when the call returns, or else when it is time to look at it. */
  #untilNextLook(call: Promise<void>): Promise<void> {
    return new Promise((resolve) => {
      // On a busy machine the timer and the answer can be ready together, and then the answer counts.
      this.#onLook = () => resolve(nextTurn());
      this.#timer.refresh();
      void call.then(resolve);
    });
  }
}
