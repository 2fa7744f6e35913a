import type { GpuReading } from "../messages.ts";
import { now } from "./time.ts";

/** A usual round of 8 GPUs fits in this, and the agent waits longer than this before it makes its snapshot. */
const LONGEST_WAIT_MS = 150;

/**
 * Sends readings while a round goes on. Each message wakes the agent, which costs more than the reading itself, so
 * those of a quick driver travel together. On a slow driver each one is old enough to be sent at once.
 */
export class Outbox {
  readonly #deliver: (readings: GpuReading[]) => void;
  #waiting: { reading: GpuReading; beganAt: number }[] = [];

  constructor(deliver: (readings: GpuReading[]) => void) {
    this.#deliver = deliver;
  }

  add(reading: GpuReading): void {
    this.#waiting.push({ reading, beganAt: now() - reading.ageMs });
    if (now() - (this.#waiting[0]?.beganAt ?? 0) >= LONGEST_WAIT_MS) this.send();
  }

  send(): void {
    if (this.#waiting.length === 0) return;
    const sentAt = now();
    this.#deliver(this.#waiting.map(({ reading, beganAt }) => ({ ...reading, ageMs: Math.round(sentAt - beganAt) })));
    this.#waiting = [];
  }
}
