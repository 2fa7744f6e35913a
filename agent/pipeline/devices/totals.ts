/** A total that never goes down, fed by a driver's counter that may reset or by a rate. */
export class Total {
  #value: number | undefined;
  #raw: number | undefined;
  #beforeDip: number | undefined;

  /** Counts events. It starts at the driver's own figure, and after a reset the new count is added. */
  count(raw: number | undefined): number | undefined {
    if (raw === undefined) return undefined;
    const last = this.#raw ?? 0;
    this.#raw = raw;
    return this.#add(raw >= last ? raw - last : raw);
  }

  /** Follows a flow such as energy. A step back adds nothing, since a wrap or a glitch must not look like a burst. */
  follow(raw: number | undefined): number | undefined {
    if (raw === undefined) return undefined;
    const last = this.#raw ?? (this.#value === undefined ? 0 : raw);
    // A counter that comes straight back to where it was has not been reset.
    const from = this.#beforeDip !== undefined && raw >= this.#beforeDip ? this.#beforeDip : last;
    if (raw < last) this.#beforeDip ??= last;
    else if (raw > last) this.#beforeDip = undefined;
    this.#raw = raw;
    return this.#add(Math.max(0, raw - from));
  }

  integrate(rate: number | boolean | undefined, seconds: number): number | undefined {
    if (rate === undefined) return undefined;
    this.#raw = this.#beforeDip = undefined;
    return this.#add(Math.max(0, Number(rate)) * seconds);
  }

  /** Rounded to millionths, which keeps floating-point dust out of every scrape. */
  #add(amount: number): number {
    this.#value = (this.#value ?? 0) + (Number.isFinite(amount) ? amount : 0);
    return this.#value < 1e9 ? Math.round(this.#value * 1e6) / 1e6 : this.#value;
  }
}

type Keyed<K extends string, V> = Partial<Record<K, V>>;

/** One `Total` for each key, such as each lane. */
export class Totals {
  readonly #totals = new Map<string, Total>();

  count<T extends Keyed<string, number>>(raw: T | undefined): T | undefined {
    if (!raw) return undefined;
    const counts: Keyed<string, number> = {};
    for (const key in raw) counts[key] = this.#of(key).count(raw[key]);
    return counts as T;
  }

  integrate<K extends string>(
    rates: Keyed<K, number | boolean> | undefined,
    seconds: number,
  ): Keyed<K, number> | undefined {
    if (!rates) return undefined;
    const integrals: Keyed<K, number> = {};
    for (const key in rates) integrals[key] = this.#of(key).integrate(rates[key], seconds);
    return integrals;
  }

  #of(key: string): Total {
    let total = this.#totals.get(key);
    if (!total) {
      total = new Total();
      this.#totals.set(key, total);
    }
    return total;
  }
}
