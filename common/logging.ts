import type { Log } from "./log.ts";
import { option, type Settings } from "./settings/setting.ts";
import { oneOf } from "./settings/values.ts";

export const logLevel = option({
  flag: "log-level",
  placeholder: "LEVEL",
  help: "the least severe log lines that reach stderr",
  type: oneOf(["debug", "info", "warn", "error", "silent"]),
  default: "info",
});

const MAX_QUEUED_BYTES = 256 * 1024;

/** JSON lines on stderr. When stderr is closed or nobody reads it, lines are dropped and the agent goes on. */
export async function openLog(setting: Settings): Promise<Log> {
  const { pino } = await import("pino");
  const stream = {
    write(line: string): void {
      if (process.stderr.writableLength < MAX_QUEUED_BYTES) process.stderr.write(line);
    },
  };
  const formatters = { level: (level: string) => ({ level }) };
  const log: Log = pino(
    { level: setting(logLevel), base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters },
    stream,
  );
  return log;
}
