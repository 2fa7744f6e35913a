// The node, the agent on it, and the checks that follow every scrape.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/processes.ts";
import { startAgent } from "./agent.ts";
import { checkDuplicates, checkValues, counterCheck, failureCheck, type Scrape, type Violation } from "./checks.ts";
import { simulateCluster } from "./cluster.ts";
import { simulateDevices } from "./devices.ts";
import { simulateEngines } from "./engines.ts";
import { Health } from "./health.ts";
import type { Limits } from "./limits.ts";
import { simulateNodeHealth } from "./node-health.ts";
import { PARTS } from "./parts.ts";
import { crowdScrapes, prometheusScrapes } from "./scrapes.ts";
import { Truth } from "./truth.ts";

interface Listener {
  violation(violation: Violation, at: number): void;
  agentLog(text: string): void;
}

/** How far the agent's wall clock is from ours. */
function clockSkewSeconds({ series, start }: Scrape) {
  const stamp = series.find(({ name, labels }) => name.includes("last_success") && labels.source === "host");
  return stamp ? Math.abs(stamp.value - (performance.timeOrigin + start) / 1000) : 0;
}

/**
 * A `/dev` for these namespaces alone. The machine's accelerator files would change which PIDs the agent trusts, and
 * libfaketime names its shared memory after the PID, which is the same in every drill.
 */
function mountPlainDev() {
  const folder = scratch();
  const mount = (...args: string[]) => execFileSync("mount", ["--no-mtab", ...args]);
  mount("-t", "tmpfs", "drill", folder);
  mkdirSync(join(folder, "shm"));
  for (const name of ["null", "urandom"]) {
    writeFileSync(join(folder, name), "");
    mount("--bind", `/dev/${name}`, join(folder, name));
  }
  mount("--move", folder, "/dev");
}

export async function startRig(limits: Limits, listener: Listener) {
  if (process.ppid !== 1) throw new Error("the drill runs only in namespaces of its own: use `npm run drill`");
  mountPlainDev();

  const truth = new Truth();
  const devices = simulateDevices(truth);
  const [cluster, engines] = await Promise.all([simulateCluster(truth, devices), simulateEngines(truth)]);
  const nodeHealth = simulateNodeHealth(truth);
  let tick = 0;
  const advance = () => {
    tick++;
    for (const one of [devices, cluster, engines]) one.advance(tick);
  };
  advance();
  setInterval(advance, 1000);

  const args = [
    ...devices.args,
    ...cluster.args,
    ...engines.args,
    ...nodeHealth.args,
    "--per-process",
    "--compat",
    "dcgm,rbln,furiosa",
  ];
  const launch = () => startAgent(args, listener.agentLog);
  const agent = await launch();
  const health = new Health(PARTS, limits, performance.now());
  const newScrapes = await prometheusScrapes(agent.address);

  const counts = {
    prometheus: 0,
    crowd: 0,
    slow: 0,
    samples: 0,
    slowestMs: 0,
    furthestBehindMs: 0,
    clockSkewSeconds: 0,
  };
  const checksOfAny = [checkDuplicates, (scrape: Scrape) => checkValues(scrape, truth, limits)];
  const checksInOrder = [failureCheck(limits), counterCheck(limits), (scrape: Scrape) => health.check(scrape)];
  const judge = (scrape: Scrape, checks: ((scrape: Scrape) => Violation[])[]) => {
    for (const violation of checks.flatMap((check) => check(scrape))) listener.violation(violation, scrape.start);
  };
  let starvedUntil = -Infinity;

  return {
    devices,
    cluster,
    engines,
    nodeHealth,
    agent,
    launch,
    health,
    counts,
    async checkNewScrapes() {
      agent.stderr.drain();
      for (const scrape of await newScrapes()) {
        counts.prometheus++;
        counts.slow += Number(scrape.failure === "timeout");
        counts.samples += scrape.series.length;
        counts.slowestMs = Math.max(counts.slowestMs, scrape.end - scrape.start);
        counts.clockSkewSeconds = Math.max(counts.clockSkewSeconds, clockSkewSeconds(scrape));
        judge(scrape, [...checksOfAny, ...checksInOrder]);
        // On a busy machine the checks can fall minutes behind, and they still need the values of their scrape's time.
        truth.forgetOldValues(scrape.start);
        counts.furthestBehindMs = Math.max(counts.furthestBehindMs, performance.now() - scrape.start);
      }
    },
    async crowd(clients: number) {
      const scrapes = await crowdScrapes(agent.address, clients, limits.patienceMs);
      // A new connection needs a descriptor. Prometheus has its own already, and gets no such excuse.
      const owed = scrapes.filter(({ failure, start }) => !failure || start > starvedUntil);
      counts.crowd += owed.length;
      for (const scrape of new Set(owed)) judge(scrape, [...checksOfAny, failureCheck(limits)]);
    },
    starve(spareDescriptors: number) {
      starvedUntil = Infinity;
      const undo = agent.limitDescriptors(spareDescriptors);
      return () => {
        undo();
        starvedUntil = performance.now();
      };
    },
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
