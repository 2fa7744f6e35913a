import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { serveEngine, startEngine } from "../simulators/engine/index.ts";
import { environment, MAIN, run, serve } from "../support/command.ts";
import { containerNetwork } from "../support/container.ts";
import { eventually, ROOT, scratch, start } from "../support/processes.ts";

const DEFAULTS = { env: { ACCELENS_DISCOVER: undefined } };
const TRAINING = join(ROOT, "test/simulators/engine/training.mjs");

/** `doctor` reports what it has after 10 s, which on a loaded machine can be less than all, so it is run until `isWhole`. */
function settled(doctor: () => Promise<{ stdout: string; stderr: string }>, isWhole: (report: any) => boolean) {
  return eventually(async () => {
    const printed = await doctor();
    const report = JSON.parse(printed.stdout);
    assert.ok(isWhole(report), printed.stdout);
    return { report, printed };
  }, 120_000);
}

const hasEndpointUp = ({ endpoints }) => endpoints.some(({ up }) => up);

async function startJob(listen: number[], ranks: { listen: number[]; env: object }[] = [], args: string[] = []) {
  const job = start(process.execPath, [TRAINING, ...args], {
    env: { LISTEN: JSON.stringify(listen), RANKS: JSON.stringify(ranks) },
  });
  const ports = (event: string) =>
    Array.from(job.output.stdout.matchAll(new RegExp(`${event} (\\d+)`, "g")), ([, port]) => Number(port));
  const count = [listen, ...ranks.map((rank) => rank.listen)].flat().length;
  await eventually(() => assert.equal(ports("listening").length, count, job.output.stderr));
  return { ports: ports("listening"), contacts: () => ports("contact") };
}

/** A job whose only mark on its ephemeral ports is a library named as NCCL is, in one rank. */
export async function training(mode: string) {
  const nccl = join(scratch(), "libnccl.so.2");
  execFileSync("cc", ["-shared", "-x", "c", "-o", nccl, "-"], { input: "int simulated;" });
  const ranks = [
    { listen: [0, 0, 28028, 9201], env: { LD_PRELOAD: nccl, MASTER_PORT: "9201" } },
    { listen: [0], env: {} },
  ];
  const job = await startJob([29500, 29400, 9200, 0], ranks, ["--rdzv-endpoint", "localhost:9200"]);
  const bystander = await startJob([9300, 7000]);
  await serveEngine({ port: 9400, body: "loss 0.5\n" });

  const bystanderContacts = () => [...new Set(bystander.contacts())].sort();
  const { report } = await settled(
    () => run(["doctor", "--json", "--discover", mode]),
    (whole) => hasEndpointUp(whole) && bystanderContacts().length >= (mode === "all" ? 2 : 1),
  );
  const { endpoints, listeners } = report;
  return {
    jobPorts: job.ports,
    contacts: job.contacts(),
    bystanderContacts: bystanderContacts(),
    endpoints,
    listeners,
  };
}

export async function containers() {
  const args = ["--api-key", "sk-secret"];
  const reachable = await startEngine({
    port: 8000,
    host: "0.0.0.0",
    args,
    wrapper: (await containerNetwork(1)).enter,
  });
  await startEngine({ port: 7001, wrapper: (await containerNetwork(2)).enter });
  const samePort = await startJob([7001]);

  const doctor = await settled(() => run(["doctor", "--json"], DEFAULTS), hasEndpointUp);
  // Without capabilities the descriptors and namespaces of other processes are closed, even to root.
  const confined = ["--bounding-set=-all", "--inh-caps=-all", process.execPath, MAIN, "doctor", "--json"];
  const withoutCapabilities = await settled(
    () => start("setpriv", confined, { env: environment(DEFAULTS.env) }).exited,
    hasEndpointUp,
  );
  return {
    pid: reachable.pid,
    doctor: doctor.report,
    withoutCapabilities: withoutCapabilities.report,
    contacts: samePort.contacts(),
    printed: JSON.stringify([doctor.printed, withoutCapabilities.printed]),
  };
}

/** One engine ends and another starts while the agent runs. */
export async function comingAndGoing() {
  const first = await startEngine({ port: 7001, host: "::", args: ["--api-key", "sk-secret"] });
  const agent = await serve([], DEFAULTS);
  const other = await serve(["--listen", "127.0.0.1:9500"]);
  const engines = (expected: string[]) =>
    eventually(async () => {
      const snapshot = await agent.snapshot();
      assert.deepEqual([snapshot.endpoints.map(({ endpoint }) => endpoint), snapshot.engines.length], [expected, 1]);
      return snapshot.endpoints[0];
    });
  const before = await engines(["127.0.0.1:7001"]);
  const routes = ["/", "/metrics", "/metrics/endpoints", "/api/v1/targets", "/api/v1/snapshot", "/api/v1/history"];
  const served = await Promise.all(routes.map(agent.get));
  await first.stop();
  const second = await startEngine({ port: 7002, host: "::1" });
  const after = await engines(["[::1]:7002", "127.0.0.1:7001"]);
  await other.stop();
  return { before, after, pids: [first.pid, second.pid], printed: served.join() + agent.output.stderr };
}
