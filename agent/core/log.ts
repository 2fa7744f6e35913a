type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino that the agent uses. */
export type Log = Record<"debug" | "info" | "warn" | "error", LogMethod>;

const ignore: LogMethod = () => {};
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT`-style code of a system error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
