import type { AllocationAccount } from "../../agent/model/pod.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";

/** A client that has stayed away for this long is not waited for. It covers a scrape interval of two minutes. */
export const SCRAPER_MEMORY_MS = 150_000;
const MAX_SCRAPERS = 64;

function atZero(account: AllocationAccount): AllocationAccount {
  return {
    ...account,
    seconds: 0,
    unmeasuredSeconds: 0,
    idleSeconds: account.idleSeconds === undefined ? undefined : 0,
    energyJoules: account.energyJoules === undefined ? undefined : 0,
  };
}

/**
 * Prometheus's `increase()` counts from a series' first sample, so what a job used before its first scrape would be
 * lost. A new account therefore reads 0 until every regular scraper has stored it once, and then its whole total.
 */
export class FirstScrapes {
  /** By client, the `at` of the last snapshot that it was served. */
  readonly #servedAt = new Map<string, number>();

  /** To be called after `prepare`, once the body for this client has been chosen. */
  noteScrape(client: string, snapshot: Snapshot): void {
    this.#forgetDeparted(snapshot.at);
    if (this.#servedAt.size < MAX_SCRAPERS || this.#servedAt.has(client)) this.#servedAt.set(client, snapshot.at);
  }

  /** The snapshot as it is to be rendered. */
  prepare(snapshot: Snapshot): Snapshot {
    this.#forgetDeparted(snapshot.at);
    const seenByAll = Math.min(...this.#servedAt.values());
    const isNew = (account: AllocationAccount): boolean => account.openedAt > seenByAll;
    if (!snapshot.accounts?.some(isNew)) return snapshot;
    return { ...snapshot, accounts: snapshot.accounts.map((account) => (isNew(account) ? atZero(account) : account)) };
  }

  #forgetDeparted(at: number): void {
    for (const [client, servedAt] of this.#servedAt) {
      if (at - servedAt > SCRAPER_MEMORY_MS) this.#servedAt.delete(client);
    }
  }
}
