import { setTimeout as sleep } from "node:timers/promises";
import type { FunctionTiming } from "../../../../native-bindings/meter.ts";
import { DriverProcess } from "../../../access/driver/process.ts";
import { libraryFault, processFailure } from "./explain.ts";
import type { Notice, Reply, Request } from "./messages.ts";
import { DEADLINE_MS, READER_ENTRY } from "./readers.ts";

export type { FunctionTiming };

const PAUSE_MS = 250;
/** At an interval this long, every figure of the plan is due in every round. */
const READ_EVERYTHING_MS = 3_600_000;
const INIT_PATIENCE_MS = 60_000;

/**
 * Reads everything of every GPU `rounds` times, in a process of its own, and returns how long each NVML function
 * took, the costliest first. `libraries` come from `locateNvml`. Throws with the cause when the driver cannot be read.
 */
export async function timeNvmlCalls(
  libraries: readonly string[],
  procRoot: string,
  rounds = 5,
): Promise<FunctionTiming[]> {
  const reader = new DriverProcess<Request, Reply, Notice>(READER_ENTRY);
  const request: Request = {
    libraries,
    initPatienceMs: INIT_PATIENCE_MS,
    intervalMs: READ_EVERYTHING_MS,
    periodMs: READ_EVERYTHING_MS,
    events: true,
    timings: true,
  };
  let functions: FunctionTiming[] = [];
  try {
    for (let round = 0; round < rounds; round++) {
      if (round > 0) await sleep(PAUSE_MS);
      const { reply, failure } = await reader.call(request, { deadlineMs: DEADLINE_MS });
      if (failure) throw new Error(processFailure(failure).detail);
      if (reply.fault) throw new Error(libraryFault(reply.fault, procRoot).detail);
      functions = reply.functions ?? [];
    }
  } finally {
    await reader.release();
  }
  return functions.sort((a, b) => b.totalMs - a.totalMs);
}
