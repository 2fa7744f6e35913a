import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { median, quantile } from "simple-statistics";
import { Node } from "../../apps/top/data/node.ts";
import { TABS } from "../../apps/top/data/tabs.ts";
import { alignColumns } from "../../common/table.ts";
import { demoSnapshots, feedOf, INTERVAL_MS } from "../../scripts/pictures/demo-node.ts";
import { createPainter } from "../../toolkit/terminal/paint.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { environment } from "../support/command.ts";
import { descendantsOf, start, statOf } from "../support/processes.ts";
import { ACCELENS } from "../support/tmux.ts";
import { PLAIN, viewOf } from "../support/top.ts";

const [COLUMNS, LINES] = [200, 50];
const CPU_SECONDS = 20;

/** The real command on a pseudo-terminal, which util-linux's `script` provides. */
async function onTerminal(args: string) {
  const began = performance.now();
  const command = `stty cols ${COLUMNS} rows ${LINES}; exec ${ACCELENS} top ${args}`;
  const env = environment({ TERM: "xterm-256color", COLORTERM: "truecolor", LC_ALL: "C.UTF-8", SHELL: "/bin/sh" });
  const top = start("script", ["-qec", command, "/dev/null"], { env, stdio: "pipe" });
  const until = (text: string) =>
    new Promise<number>((resolve, reject) => {
      top.child.stdout!.on("data", () => top.output.stdout.includes(text) && resolve(performance.now() - began));
      top.exited.then(({ stdout }) => reject(new Error(`top ended: ${stdout}`)));
    });
  const [firstFrame, firstData] = await Promise.all([until("quit"), until("gpu7")]);
  top.child.stdout!.removeAllListeners("data").resume();
  const quit = () => top.child.stdin!.write("q") && top.exited;
  return { pid: top.pid, firstFrame, firstData, quit };
}

/** In percent of a core, for `top` and its children. */
async function cpuOf(args: string) {
  const top = await onTerminal(args);
  const ticks = () =>
    descendantsOf(top.pid).reduce((sum, pid) => sum + Number(statOf(pid)![11]) + Number(statOf(pid)![12]), 0);
  await sleep(10_000);
  const before = ticks();
  await sleep(CPU_SECONDS * 1000);
  const used = ticks() - before;
  await top.quit();
  return used / CPU_SECONDS;
}

/** Each call takes in a snapshot, draws and paints, and gives the milliseconds that this took. */
function framesOf(devices: number) {
  const [next, node] = [demoSnapshots(devices), new Node("bench", 60_000)];
  const view = viewOf(feedOf(node), COLUMNS, LINES);
  const paint = createPainter({ ...PLAIN, depth: "true" });
  const frame = () => {
    const snapshot = next();
    const began = performance.now();
    node.add(snapshot);
    paint(view.app.draw(COLUMNS, LINES));
    return performance.now() - began;
  };
  for (let count = 0; count < 240; count++) frame();
  return { view, frame };
}

function memoryOverAnHour() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const { view, frame } = framesOf(8);
  return Array.from({ length: 6 }, () => {
    for (let count = 0; count < 600_000 / INTERVAL_MS; count++) {
      if (count % 150 === 0) view.press("\t");
      frame();
    }
    collect();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return (heapUsed + arrayBuffers) / 1e6;
  });
}

export async function run(): Promise<void> {
  const rows = [[`top at ${COLUMNS}×${LINES}, 8 devices`, "measured", "target"]];
  const driver = simulateNvml(Array(8).fill("h100")).args.join(" ");
  const starts = [];
  for (let count = 0; count < 5; count++) {
    const top = await onTerminal(driver);
    starts.push(top);
    await top.quit();
  }
  rows.push(["first frame, median of 5", `${median(starts.map((one) => one.firstFrame)).toFixed(0)} ms`, "500 ms"]);
  rows.push(["first frame with devices", `${median(starts.map((one) => one.firstData)).toFixed(0)} ms`, ""]);

  const { view, frame } = framesOf(8);
  for (const [index, tab] of TABS.entries()) {
    view.press(String(index + 1));
    const times = Array.from({ length: 200 }, frame);
    rows.push([
      `frame of ${tab}, p50 and p90`,
      `${median(times).toFixed(2)}, ${quantile(times, 0.9).toFixed(2)} ms`,
      "4 ms",
    ]);
  }
  rows.push([
    "frame with 64 devices, p50",
    `${median(Array.from({ length: 100 }, framesOf(64).frame)).toFixed(2)} ms`,
    "",
  ]);

  const [demo, simulated] = await Promise.all([cpuOf("--demo 8"), cpuOf(driver)]);
  rows.push(["CPU, demo", `${demo.toFixed(1)}% of a core`, "3%"]);
  rows.push(["CPU, simulated driver and its process", `${simulated.toFixed(1)}% of a core`, "3%"]);
  rows.push([
    "heap each 10 min of a fake hour",
    `${memoryOverAnHour()
      .map((size) => size.toFixed(1))
      .join(" ")} MB`,
    "flat",
  ]);
  console.log(alignColumns(rows).join("\n"));
}
