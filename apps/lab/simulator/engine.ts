import type { Role } from "../../../agent/model/engine.ts";
import type { Timeline } from "../client/timeline.ts";
import type { Random } from "../stats/random.ts";
import { blocksOf, PrefixCache } from "./cache.ts";

/** The prompt tokens that one pass computes at most. */
const PREFILL_CHUNK = 2048;

export interface EngineSpec {
  role: Role;
  /** A pass takes `passMs`, and `sequenceMs` for each request in it, and `prefillMs` for each prompt token. */
  passMs: number;
  sequenceMs: number;
  prefillMs: number;
  /** Each pass is up to this share shorter or longer. */
  jitter: number;
  /** The most requests that run at once. */
  slots: number;
  kvTokens: number;
  /** Room on the host for blocks that leave the device. */
  hostTokens: number;
}

export interface Job {
  words: readonly string[];
  outputTokens: number;
  /** Its prompt was computed by another engine. */
  prefilled: boolean;
  onToken(): void;
  onEnd(cachedTokens: number): void;
}

interface Sequence extends Job {
  blocks: number[];
  /** Tokens still to compute before the next one is generated. */
  pending: number;
  generated: number;
  cachedTokens?: number;
}

const sizeOf = (sequence: Sequence): number => sequence.words.length + sequence.generated;

/** Continuous batching with a queue, chunked prefill, a prefix cache, and preemption when the KV cache is full. */
export class SimulatedEngine {
  readonly spec: EngineSpec;
  readonly cache: PrefixCache;
  readonly counters = {
    requests: 0,
    promptTokens: 0,
    generatedTokens: 0,
    preemptions: 0,
    prefixQueryTokens: 0,
    prefixHitTokens: 0,
  };
  running: Sequence[] = [];
  waiting: Sequence[] = [];
  readonly #timeline: Timeline;
  readonly #random: Random;
  readonly #spent = { busyMs: 0, prefillMs: 0 };
  #pass: { endsAt: number; prefillShare: number } | undefined;

  constructor(spec: EngineSpec, timeline: Timeline, random: Random) {
    this.spec = spec;
    this.#timeline = timeline;
    this.#random = random;
    this.cache = new PrefixCache(spec.hostTokens);
  }

  get usedTokens(): number {
    return this.running.reduce((total, sequence) => total + sizeOf(sequence), 0);
  }

  /** The time that it has worked so far, and the part of it that went into prompts. */
  get spent(): { busyMs: number; prefillMs: number } {
    const ahead = this.#pass ? this.#pass.endsAt - this.#timeline.now() : 0;
    return {
      busyMs: this.#spent.busyMs - ahead,
      prefillMs: this.#spent.prefillMs - ahead * (this.#pass?.prefillShare ?? 0),
    };
  }

  /** Returns the function that drops the job. */
  submit(job: Job): () => void {
    const sequence = { ...job, blocks: blocksOf(job.words), pending: 0, generated: 0 };
    this.waiting.push(sequence);
    if (!this.#pass) this.#startPass();
    return () => {
      this.running = this.running.filter((other) => other !== sequence);
      this.waiting = this.waiting.filter((other) => other !== sequence);
    };
  }

  #schedule(): void {
    const { slots, kvTokens } = this.spec;
    const fits = (tokens: number): boolean => this.usedTokens + this.running.length + tokens <= kvTokens;
    while (!fits(0) && this.running.length > 1) {
      this.waiting.unshift(...this.running.splice(-1));
      this.counters.preemptions++;
    }
    for (let next = this.waiting[0]; next && this.running.length < slots; next = this.waiting[0]) {
      if (this.running.length > 0 && !fits(sizeOf(next) + 1)) break;
      this.running.push(...this.waiting.splice(0, 1));
      next.pending = next.prefilled ? 0 : sizeOf(next);
      if (next.cachedTokens !== undefined) continue;
      next.cachedTokens = next.prefilled ? 0 : this.cache.take(next.blocks);
      next.pending -= next.cachedTokens;
      this.counters.promptTokens += next.words.length;
      if (!next.prefilled) this.counters.prefixQueryTokens += next.words.length;
      this.counters.prefixHitTokens += next.cachedTokens;
    }
    this.cache.shrinkTo(kvTokens - this.usedTokens);
  }

  #startPass(): void {
    this.#schedule();
    this.#pass = undefined;
    if (this.running.length === 0) return;
    let computed = 0;
    for (const sequence of this.running) {
      const chunk = Math.min(sequence.pending, PREFILL_CHUNK - computed);
      sequence.pending -= chunk;
      computed += chunk;
    }
    const { passMs, sequenceMs, prefillMs, jitter } = this.spec;
    const planned = passMs + sequenceMs * this.running.length + prefillMs * computed;
    const takes = planned * (1 + jitter * (2 * this.#random() - 1));
    const prefillShare = computed > 0 ? (prefillMs * computed) / planned : 0;
    this.#pass = { endsAt: this.#timeline.now() + takes, prefillShare };
    this.#spent.busyMs += takes;
    this.#spent.prefillMs += takes * prefillShare;
    this.#timeline.after(takes, () => this.#endPass());
  }

  #endPass(): void {
    for (const sequence of this.running.filter(({ pending }) => pending === 0)) {
      sequence.generated++;
      this.counters.generatedTokens++;
      sequence.onToken();
      if (sequence.generated < sequence.outputTokens) continue;
      this.running = this.running.filter((other) => other !== sequence);
      this.counters.requests++;
      if (!sequence.prefilled) this.cache.release(sequence.blocks);
      sequence.onEnd(sequence.cachedTokens ?? 0);
    }
    this.#startPass();
  }
}
