export const RECURRENCE = { times: 3, minutes: 30 };

interface History {
  total: number;
  /** When the total last grew, at most `RECURRENCE.times` of them. */
  grewAt: number[];
}

/** Tells the error counters that keep growing from those that only have a past, or had one bad moment. */
export class Recurrence {
  readonly #histories = new Map<string, History>();

  /** Those of `names` that have grown in several readings of late. */
  among(subject: string, totals: Partial<Record<string, number>> | undefined, names: string[], at: number): string[] {
    return names.filter((name) => {
      const total = totals?.[name];
      return total !== undefined && this.#recurs(`${subject} ${name}`, total, at);
    });
  }

  #recurs(key: string, total: number, at: number): boolean {
    const history = this.#histories.get(key) ?? { total, grewAt: [] };
    this.#histories.set(key, history);
    if (total > history.total) history.grewAt = [...history.grewAt, at].slice(-RECURRENCE.times);
    history.total = total;
    const [first = at] = history.grewAt;
    return history.grewAt.length === RECURRENCE.times && at - first <= RECURRENCE.minutes * 60_000;
  }
}
