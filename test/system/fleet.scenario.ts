import assert from "node:assert/strict";
import { startEngine, startSidecar } from "../simulators/engine/index.ts";
import { apiPod, startApiServer } from "../simulators/kubelet/api-server.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { containerNetwork, showInCgroup } from "../support/container.ts";
import { containerId, podCgroup, podUid } from "../support/proc-tree.ts";
import { eventually } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";

/** The capabilities that the chart gives the agent, which runs as root in the host's PID namespace. */
const PRIVILEGES = { default: "-all", inspectProcesses: "-all,+sys_ptrace,+dac_read_search" };

export interface PodPlan {
  role: "prefill" | "decode";
  sidecar?: "plain" | "tls";
  /** The engine's address within its pod. */
  host?: string;
  tokensPerSecond: number;
  watts: number;
}

async function startPod({ role, sidecar, host = "0.0.0.0", tokensPerSecond }: PodPlan, index: number) {
  const seed = index + 1;
  const network = await containerNetwork(seed);
  const args = ["--kv-transfer-config", '{"kv_connector":"NixlConnector","kv_role":"kv_both"}'];
  const port = sidecar ? 8200 : 8000;
  const engine = await startEngine({ port, host, workers: 1, args, tokensPerSecond, wrapper: network.enter });
  const proxy = sidecar && (await startSidecar(network.enter, sidecar === "tls"));
  const place = (pid: number, container: number) => showInCgroup(pid, podCgroup(podUid(seed), containerId(container)));
  place(network.pid, 100 + seed);
  for (const pid of [engine.pid, ...engine.workers]) place(pid, seed);
  if (proxy) place(proxy.pid, 200 + seed);
  const object = apiPod(`${role}-${seed}`, {
    metadata: { uid: podUid(seed), labels: { "llm-d.ai/role": role } },
    status: {
      podIP: network.address,
      containerStatuses: [{ name: "main", containerID: `containerd://${containerId(seed)}` }],
    },
  });
  return { engine, object };
}

/** Pods with one GPU each, and an agent for each set of privileges. */
async function startFleet(plans: PodPlan[]) {
  const pods = await Promise.all(plans.map(startPod));
  const api = await startApiServer(pods.map(({ object }) => object));
  const driver = simulateNvml(plans.map(() => "h100" as const));
  for (const [index, { engine }] of pods.entries()) {
    const processes = [{ pid: engine.workers[0], memoryMiB: 1024, smPercent: 90 }];
    driver.set(index, { utilizationPercent: 90, powerWatts: plans[index].watts, processes });
  }
  const agents = await Promise.all(
    Object.entries(PRIVILEGES).map(async ([name, capabilities]) => {
      const wrapper = ["setpriv", `--bounding-set=${capabilities}`, "--inh-caps=-all"];
      const env = { ACCELENS_DISCOVER: undefined, NODE_NAME: "node-1" };
      const flags = [...driver.args, "--kube-api", api.url, "--endpoint-interval", "1s"];
      return { name, ...(await serve(flags, { env, wrapper })) };
    }),
  );
  return { pods, api, agents };
}

type Agent = Awaited<ReturnType<typeof startFleet>>["agents"][number];

function enginesOf(agent: Agent, count: number) {
  return eventually(async () => {
    const { engines, sources } = await agent.snapshot();
    const placed = engines.filter(({ pod, energyJoules }) => pod && energyJoules);
    assert.equal(placed.length, count, JSON.stringify({ agent: agent.name, engines, sources }));
    return engines
      .map(({ endpoint, pod, role, devices }) => ({ endpoint, pod, role, devices: devices.length }))
      .sort((a, b) => a.endpoint.localeCompare(b.endpoint));
  });
}

/** What Prometheus makes of the fleet under each set of privileges. */
export async function measuredFleet(plans: PodPlan[], truth: { tokensPerSecond: number; joulesPerToken: number }) {
  const { agents } = await startFleet(plans);
  const prometheus = await startPrometheus(
    agents.map(({ name, address }) => ({ ...scrapeJob(address), job_name: name })),
  );
  const results = {};
  for (const agent of agents) {
    const engines = await enginesOf(agent, plans.length);
    const series = (family: string) => `accel_engine_${family}_total{job="${agent.name}"}`;
    const value = async (query: string) => (await prometheus.query(query))[0]?.value;
    await eventually(async () => {
      assert.equal(await value(`count(${series("energy_joules")} offset 20s > 0)`), plans.length);
    }, 90_000);
    // The counters move in steps that are out of phase with the scrapes, and a regression averages that out. A stall of
    // this machine spoils a window, so a later one may stand in for it.
    const slope = (family: string) => value(`sum(deriv(${series(family)}[20s]))`);
    results[agent.name] = await eventually(async () => {
      const tokensPerSecond = await slope("generated_tokens");
      const joulesPerToken = (await slope("energy_joules")) / tokensPerSecond;
      const errors = [tokensPerSecond / truth.tokensPerSecond - 1, joulesPerToken / truth.joulesPerToken - 1];
      assert.ok(Math.max(...errors.map(Math.abs)) < 0.03, `${tokensPerSecond} tokens/s, ${joulesPerToken} J a token`);
      return { engines, tokensPerSecond, joulesPerToken };
    });
  }
  return results;
}

/** Two decode pods, of which one is deleted and in the other the engine is killed. */
export async function endingPods(plans: PodPlan[]) {
  const { pods, api, agents } = await startFleet(plans);
  const before = await Promise.all(agents.map((agent) => enginesOf(agent, plans.length)));
  const [deleted, killed] = pods;
  const metadata = { ...deleted.object.metadata, deletionTimestamp: new Date().toISOString() };
  api.send("MODIFIED", { ...deleted.object, metadata });
  await Promise.all([deleted.engine.stop(), killed.engine.stop("SIGKILL")]);
  const after = await Promise.all(
    agents.map((agent) =>
      eventually(async () => {
        const { endpoints } = await agent.snapshot();
        assert.deepEqual(
          endpoints.map(({ failure }) => failure),
          ["gone"],
        );
        return endpoints;
      }),
    ),
  );
  return { before, after };
}
