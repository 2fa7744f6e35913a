/** Returns a function that starts each piece of work only when all earlier ones have ended, well or badly. */
export function oneAtATime(): <Result>(work: () => Promise<Result>) => Promise<Result> {
  let lastEnded = Promise.resolve();
  // The line must not keep the last result alive.
  const forget = (): void => {};
  return (work) => {
    const result = lastEnded.then(work);
    lastEnded = result.then(forget, forget);
    return result;
  };
}
