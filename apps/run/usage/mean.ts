/** A reading's mean over the time in which it was present. */
export class Mean {
  #total = 0;
  #seconds = 0;

  add(value: number | undefined, seconds: number): void {
    if (value === undefined) return;
    this.#total += value * seconds;
    this.#seconds += seconds;
  }

  get value(): number | undefined {
    return this.#seconds > 0 ? this.#total / this.#seconds : undefined;
  }

  /** The reading multiplied by time, such as the seconds in which something held. */
  get total(): number | undefined {
    return this.#seconds > 0 ? this.#total : undefined;
  }
}

/** One `Mean` for each key, such as each lane. */
export class Means<Key extends string> {
  readonly #means = new Map<Key, Mean>();

  add(values: Partial<Record<Key, number | boolean>> | undefined, seconds: number): void {
    for (const key in values) {
      const value = values[key];
      if (value === undefined || seconds === 0) continue;
      const mean = this.#means.get(key) ?? new Mean();
      this.#means.set(key, mean);
      mean.add(Number(value), seconds);
    }
  }

  get values(): Partial<Record<Key, number>> {
    return this.#each((mean) => mean.value);
  }

  get totals(): Partial<Record<Key, number>> {
    return this.#each((mean) => mean.total);
  }

  #each(read: (mean: Mean) => number | undefined): Partial<Record<Key, number>> {
    const result: Partial<Record<Key, number>> = {};
    for (const [key, mean] of this.#means) result[key] = read(mean);
    return result;
  }
}

/** The larger of two readings, either of which may be absent. */
export function larger(one: number | undefined, other: number | undefined): number | undefined {
  return one === undefined || other === undefined ? (one ?? other) : Math.max(one, other);
}
