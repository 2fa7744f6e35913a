// The memory of each driver process over as many samples as a day has, taken back to back.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DriverProcess } from "../../agent/access/driver/process.ts";
import { simulateDcgm } from "../simulators/dcgm/index.ts";
import { simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import { privateMegabytes } from "../support/cost.ts";
import { descendantsOf, ROOT } from "../support/processes.ts";
import { table, verdicts } from "./harness.ts";
import { busyGpu } from "./load.ts";

const SAMPLES_PER_HOUR = 3600;
const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];

/** The most private memory in each hour. */
async function hourlyPeaks(entry: string, first: object, later = first) {
  const others = descendantsOf(process.pid);
  const driver = new DriverProcess<object, any>(pathToFileURL(join(ROOT, "dist/agent", entry)));
  const sample = async (request: object) => {
    const { reply, failure } = await driver.call(request, { deadlineMs: 10_000 });
    const healthy = reply?.read?.length ?? reply?.gpus?.filter((gpu) => !gpu.problem).length;
    if (healthy !== EIGHT.length) throw new Error(`${entry}: ${JSON.stringify(failure ?? reply)}`);
  };
  await sample(first);
  const pid = descendantsOf(process.pid).find((one) => !others.includes(one))!;
  const peaks = Array(24).fill(0);
  for (let count = 0; count < peaks.length * SAMPLES_PER_HOUR; count++) {
    await sample(later);
    const hour = Math.floor(count / SAMPLES_PER_HOUR);
    if (count % 20 === 0) peaks[hour] = Math.max(peaks[hour], privateMegabytes(pid));
  }
  await driver.release();
  return peaks;
}

export async function run() {
  const nvml = simulateNvml(EIGHT.map(() => busyGpu([process.pid])));
  const dcgm = simulateDcgm(EIGHT.map(() => "a100"));
  const host = { address: "127.0.0.1:5555", isUnixSocket: false };
  const target = { libraries: [dcgm.library], host, mayEmbed: true, periodMs: 1000 };
  const gpus = EIGHT.map((index) => ({ uuid: uuidOf(index), partitions: [] }));
  const results = Object.entries({
    NVML: await hourlyPeaks("vendors/nvidia/nvml/reader/main.js", {
      libraries: [nvml.library],
      initPatienceMs: 10_000,
      intervalMs: 1000,
      periodMs: 1000,
      probe: true,
      events: true,
    }),
    DCGM: await hourlyPeaks("vendors/nvidia/dcgm/child.js", { kind: "watch", target, gpus }, { kind: "read" }),
  });
  const hours = [1, 2, 4, 8, 12, 18, 24];
  console.log(
    table([
      ["Most private MB in hour", ...hours],
      ...results.map(([name, peaks]) => [name, ...hours.map((hour) => peaks[hour - 1])]),
    ]),
  );
  const growth = (peaks: number[]) => Math.max(...peaks.slice(12)) / Math.max(...peaks.slice(0, 12));
  console.log(
    verdicts(results.map(([name, peaks]) => [`${name}: second half of the day / first`, growth(peaks), 1.1])),
  );
}
