/** Remembers which questions a driver has refused, so that they are not asked again in every round. */
export class Availability<Question> {
  readonly #refused = new Set<Question>();
  readonly #onceAnswered = new Set<Question>();

  isRefused(question: Question): boolean {
    return this.#refused.has(question);
  }

  refused(question: Question): void {
    this.#refused.add(question);
  }

  answered(question: Question): void {
    this.#onceAnswered.add(question);
  }

  /** Allows the questions that the driver has answered before. A driver under strain can refuse what it supports. */
  retryLapsed(): void {
    for (const question of this.#refused) if (this.#onceAnswered.has(question)) this.#refused.delete(question);
  }

  retryAll(): void {
    this.#refused.clear();
  }
}
