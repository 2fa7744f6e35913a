/** How long totals outlive what they count, so that a missed reading or a quick restart does not reset them. */
export const GRACE_MS = 60_000;

/** State by key that is forgotten a while after its last use. */
export interface Retention<T> {
  use(key: string, at: number): T;
  /** Ends a round. */
  sweep(at: number): void;
}

/** Of the entries that are no longer in use, at most `maxUnused` are kept. */
export function createRetention<T>(create: () => T, maxUnused: number): Retention<T> {
  const entries = new Map<string, { value: T; usedAt: number }>();
  return {
    use(key, at) {
      let entry = entries.get(key);
      if (!entry) {
        entry = { value: create(), usedAt: at };
        entries.set(key, entry);
      }
      entry.usedAt = at;
      return entry.value;
    },
    sweep(at) {
      let unused = 0;
      for (const [key, { usedAt }] of entries) {
        if (usedAt === at) continue;
        if (at - usedAt > GRACE_MS || unused >= maxUnused) entries.delete(key);
        else unused++;
      }
    },
  };
}
