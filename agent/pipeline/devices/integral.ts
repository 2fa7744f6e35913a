type Keyed<K extends string, V> = Partial<Record<K, V>>;

/** Rounds a total to millionths, which keeps floating-point dust out of every scrape. */
export function tidyTotal(total: number): number {
  return total < 1e9 ? Math.round(total * 1e6) / 1e6 : total;
}

/** A rate added up over time. It never goes down. */
export class Integral {
  #total = 0;

  integrate(rate: number | boolean | undefined, seconds: number): number | undefined {
    if (rate === undefined) return undefined;
    const amount = Number(rate) * seconds;
    if (amount > 0 && Number.isFinite(amount)) this.#total += amount;
    return tidyTotal(this.#total);
  }
}

/** One `Integral` for each key, such as each lane. */
export class Integrals {
  readonly #integrals = new Map<string, Integral>();

  integrate<K extends string>(
    rates: Keyed<K, number | boolean> | undefined,
    seconds: number,
  ): Keyed<K, number> | undefined {
    if (!rates) return undefined;
    const totals: Keyed<K, number> = {};
    for (const key in rates) {
      const integral = this.#integrals.get(key) ?? new Integral();
      this.#integrals.set(key, integral);
      totals[key] = integral.integrate(rates[key], seconds);
    }
    return totals;
  }
}
