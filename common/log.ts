type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino that the agent uses. */
export type Log = Record<"debug" | "info" | "warn" | "error", LogMethod>;

const ignore: LogMethod = () => {};
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
