/** Resolves at the first SIGINT or SIGTERM. Later ones are ignored, so that the clean-up can finish. */
export function stopRequested(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    process.on("SIGINT", resolve).on("SIGTERM", resolve);
  });
}
