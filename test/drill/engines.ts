import { startEngine } from "../simulators/engine/index.ts";
import { percentOf } from "./devices.ts";
import type { Truth } from "./truth.ts";

/** The ports are free, as the drill has a network of its own. The agent is told of the first and discovers the other. */
export const ENGINES = ["127.0.0.1:8000", "127.0.0.1:8001"];

export async function simulateEngines(truth: Truth) {
  const settingsAt = (engine: number, tick: number) => {
    const percent = percentOf(30 + engine, tick);
    truth.plant("accel_kv_usage_ratio", { endpoint: ENGINES[engine] }, percent / 100);
    truth.plant("accel_engine_requests_running", { endpoint: ENGINES[engine] }, 100 * engine + percent);
    return { kvUsage: percent / 100, running: 100 * engine + percent };
  };
  let lastTick = 0;
  const launch = (engine: number) =>
    startEngine({ port: Number(ENGINES[engine].split(":")[1]), ...settingsAt(engine, lastTick) });
  const running: (Awaited<ReturnType<typeof launch>> | undefined)[] = await Promise.all(
    ENGINES.map((_, at) => launch(at)),
  );

  return {
    args: ["--endpoint", `http://${ENGINES[0]}`, "--endpoint-interval", "1s", "--discover", "auto"],
    advance(tick: number) {
      lastTick = tick;
      // An engine that is killed before it has answered has no use for the change.
      for (const [engine, one] of running.entries()) one?.set(settingsAt(engine, tick)).catch(() => {});
    },
    setFault: (engine: number, fault: string) => running[engine]!.set({ fault }),
    resetCounters: (engine: number) => running[engine]!.restart(),
    async kill(engine: number) {
      const victim = running[engine]!;
      running[engine] = undefined;
      await victim.stop("SIGKILL");
    },
    async start(engine: number) {
      running[engine] = await launch(engine);
    },
  };
}
