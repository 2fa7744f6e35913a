/** The promise's value, or `undefined` when it has none after `limitMs`. The work itself goes on. */
export function within<T>(work: Promise<T>, limitMs: number): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.max(0, limitMs), undefined);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
