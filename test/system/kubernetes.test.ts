import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { holder, startKubelet } from "../simulators/kubelet/index.ts";
import { simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import { CHART, MANIFEST, PRESETS, preset, render, valuesFile } from "../support/chart.ts";
import { CLUSTER_TOOLS, startCluster } from "../support/cluster.ts";
import { serve } from "../support/command.ts";
import { containerId, podCgroup, procTree } from "../support/proc-tree.ts";
import { eventually, scratch } from "../support/processes.ts";
import { lacks } from "../support/tools.ts";

const GPU = { "nvidia.com/gpu.present": "true" };
const GPU_26 = { ...GPU, "nvidia.com/gpu.deploy.client": "true" };
const ATOM = { "rebellions.ai/npu.present": "true" };
const RNGD = { "feature.node.kubernetes.io/pci-1200_1ed2.present": "true" };
const PASSTHROUGH = { ...GPU, "nvidia.com/gpu.workload.config": "vm-passthrough" };

const NODES = {
  cpu: {},
  operator: GPU,
  "operator-26": GPU_26,
  upgrading: { ...GPU, "nvidia.com/gpu.deploy.device-plugin": "paused-for-driver-upgrade" },
  "upgrading-26": { ...GPU, "nvidia.com/gpu.deploy.client": "paused-for-driver-upgrade" },
  repartitioning: { ...GPU, "nvidia.com/gpu.deploy.dcgm-exporter": "paused-for-mig-change" },
  "operands-off": { ...GPU_26, "nvidia.com/gpu.deploy.operands": "false" },
  passthrough: PASSTHROUGH,
  "passthrough-by-default": { ...GPU, "nvidia.com/gpu.deploy.sandbox-validator": "true" },
  "passthrough-unheeded": { ...PASSTHROUGH, "nvidia.com/gpu.deploy.container-toolkit": "true" },
  gke: { "cloud.google.com/gke-accelerator": "nvidia-l4" },
  atom: ATOM,
  rngd: RNGD,
  "gpu-atom": { ...GPU_26, ...ATOM },
  "gpu-atom-rngd": { ...GPU, ...ATOM, ...RNGD },
  "passthrough-atom": { ...PASSTHROUGH, ...ATOM },
};
const EVERY_NODE = Object.keys(NODES).sort();
const NODES_BY_PRESET = {
  furiosa: ["gpu-atom-rngd", "rngd"],
  gke: ["gke"],
  "gpu-operator": ["gpu-atom", "gpu-atom-rngd", "operator", "operator-26", "passthrough-unheeded"],
  "gpu-operator-26.7": ["gpu-atom", "operator-26"],
  openshift: EVERY_NODE,
  rebellions: ["atom", "gpu-atom", "gpu-atom-rngd", "passthrough-atom"],
};
const COMBINATIONS = [
  ["gpu-operator", "rebellions"],
  ["furiosa", "gpu-operator-26.7"],
  ["rebellions", "furiosa"],
  ["gke", "rebellions"],
  ["openshift", "gpu-operator"],
  ["openshift", "gke", "furiosa", "gpu-operator", "rebellions"],
];

const object = (kind: string, metadata: object, rest = {}) => ({ apiVersion: "v1", kind, metadata, ...rest });

/** The Operator's kinds without its schemas, so their fields are checked only by the chart's own tests. */
function operatorKind(kind: string) {
  const [group, plural] = ["monitoring.coreos.com", `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const spec = {
    group,
    scope: "Namespaced",
    names: { kind, plural },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  };
  return object(
    "CustomResourceDefinition",
    { name: `${plural}.${group}` },
    { apiVersion: "apiextensions.k8s.io/v1", spec },
  );
}

describe.skipIf(lacks(...CLUSTER_TOOLS))("on a real API server", () => {
  let cluster: Awaited<ReturnType<typeof startCluster>>;

  const install = (release: string, ...args: string[]) =>
    cluster.helm("install", release, CHART, "-n", "accelens", ...args);
  const nodesOf = async (release: string) =>
    (await cluster.get("pods", "-n", "accelens", "-l", `app.kubernetes.io/instance=${release}`)).items
      .map((pod) => pod.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0])
      .map((term) => term.matchFields[0].values[0])
      .sort();

  beforeAll(async () => {
    cluster = await startCluster();
    const taints = [{ key: "nvidia.com/gpu", effect: "NoSchedule" }];
    await cluster.create([
      ...Object.entries(NODES).map(([name, labels]) =>
        object("Node", { name, labels: { "kubernetes.io/os": "linux", ...labels } }, { spec: { taints } }),
      ),
      object("RuntimeClass", { name: "nvidia" }, { apiVersion: "node.k8s.io/v1", handler: "nvidia" }),
      object("Namespace", { name: "ml", labels: { "pod-security.kubernetes.io/enforce": "restricted" } }),
      ...["PodMonitor", "ServiceMonitor", "PrometheusRule"].map(operatorKind),
    ]);
    await cluster.kubectl("apply", "--validate=strict", "-f", MANIFEST);
    await eventually(() => cluster.get("serviceaccount/default", "-n", "ml"));
  }, 240_000);

  it("the plain manifest gets a pod admitted for every node", async () => {
    await eventually(async () => expect(await nodesOf("accelens")).toEqual(EVERY_NODE));
  });

  it.each(PRESETS)("the preset %s installs, and gets pods for its nodes only", async (name) => {
    await install(name, ...preset(name));
    await eventually(async () => expect(await nodesOf(name)).toEqual(NODES_BY_PRESET[name]));
  });

  it.each(COMBINATIONS.map((names, index) => ({ names, release: `mixed-${index}` })))(
    "the presets $names give each of their nodes one agent",
    async ({ names, release }) => {
      await install(release, ...names.flatMap(preset));
      const nodes = names.filter((name) => name !== "openshift").flatMap((name) => NODES_BY_PRESET[name]);
      await eventually(async () => expect(await nodesOf(release)).toEqual([...new Set(nodes)].sort()));
    },
  );

  it("the user's own affinity narrows a preset's nodes", async () => {
    const nodeSelectorTerms = [{ matchExpressions: [{ key: "rebellions.ai/npu.present", operator: "DoesNotExist" }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    await install("narrowed", ...preset("gpu-operator-26.7"), ...preset("furiosa"), ...valuesFile({ affinity }));
    await eventually(async () => expect(await nodesOf("narrowed")).toEqual(["operator-26", "rngd"]));
  });

  it.each(["PodMonitor", "ServiceMonitor"])("every option installs, with a %s", async (kind) => {
    const on = ["prometheusRule.enabled", "dashboards.enabled", "networkPolicy.enabled", "webConfig.clientCertificates"]
      .concat(["inspectProcesses", "dcgmProfiling", "migMonitoring", "kernelLog"].map((name) => `privileges.${name}`))
      .map((name) => `${name}=true`);
    const release = kind.toLowerCase();
    await install(
      release,
      ...preset("gpu-operator"),
      "--set",
      [
        ...on,
        `monitor.kind=${kind}`,
        "webConfig.secretName=web",
        "agent.configMaps={counters}",
        "agent.secrets={token}",
      ].join(),
    );
    await eventually(async () => expect(await nodesOf(release)).toEqual(NODES_BY_PRESET["gpu-operator"]));
    const { items } = await cluster.get(
      `${kind},PrometheusRule,NetworkPolicy`,
      "-n",
      "accelens",
      "-l",
      `app.kubernetes.io/instance=${release}`,
    );
    expect(items.map((item) => item.kind)).toEqual([kind, "PrometheusRule", "NetworkPolicy"]);
  });

  it("with every privilege off, the pod is admitted at the restricted level", async () => {
    const admit = async (args: string[]) => {
      const spec = { ...(await render(args)).pod, serviceAccountName: "default" };
      return cluster.create([object("Pod", { name: "agent", namespace: "ml" }, { spec })], "--dry-run=server");
    };
    const { privileges } = parse(readFileSync(join(CHART, "values.yaml"), "utf8"));
    const off = Object.keys(privileges).filter((name) => privileges[name] === true);
    expect(await admit(["--set", off.map((name) => `privileges.${name}=false`).join()])).toContain("pod/agent created");
    await expect(admit([])).rejects.toThrow(/violates PodSecurity/);
  });

  it("the agent names a pod with the chart's token alone, and follows its deletion through an outage", async () => {
    const securityContext = (await render(["--set", "privileges.podResources=false"])).container.securityContext;
    const proc = procTree();
    const addPod = async (name: string, pid: number, nodeName = "gke") => {
      const labels = { team: "search", other: "x", "llm-d.ai/role": "decode", "pod-template-hash": "7d9f" };
      const ownerReferences = [
        { apiVersion: "apps/v1", kind: "ReplicaSet", name: "llm-7d9f", uid: "1", controller: true },
      ];
      const spec = { nodeName, containers: [{ name: "main", image: "llm", securityContext, args: ["--key=hunter2"] }] };
      const created = await cluster.create(
        [object("Pod", { name, namespace: "ml", labels, ownerReferences }, { spec })],
        "-o",
        "json",
      );
      const containerStatuses = [{ name: "main", containerID: `containerd://${containerId(pid)}` }];
      await cluster.kubectl(
        "patch",
        "pod",
        name,
        "-n",
        "ml",
        "--subresource=status",
        "-p",
        JSON.stringify({ status: { containerStatuses } }),
      );
      proc.add(pid, { cgroup: podCgroup(JSON.parse(created).metadata.uid, containerId(pid)) });
    };
    const deletePod = (name: string) => cluster.kubectl("delete", "pod", name, "-n", "ml", "--force", "--wait=false");
    await addPod("first", 101);
    await addPod("elsewhere", 103, "cpu");

    // The processes outlive their pods, so only the API server can take a name away.
    const nvml = simulateNvml(["h100"]);
    nvml.set(0, { usedMiB: 300, processes: [101, 102, 103].map((pid) => ({ pid, memoryMiB: 100 })) });
    const kubelet = await startKubelet([holder("first", [uuidOf(0)])]);
    onTestFinished(kubelet.stop);
    const { credentials, env } = await cluster.podIdentity("accelens", "gke-accelens");
    const token = readFileSync(join(credentials, "token"));
    writeFileSync(join(credentials, "token"), "expired");
    const flags = {
      "proc-root": proc.root,
      "pod-log-root": scratch(),
      "kube-credentials": credentials,
      "pod-labels": "team",
      "pod-resources-socket": kubelet.socket,
    };
    const agent = await serve([...nvml.args, ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)], {
      env: { ...env, NODE_NAME: "gke" },
    });
    const shows = (state: string, pods: string[]) =>
      eventually(async () => {
        const metrics = await agent.metrics();
        const named = metrics
          .all("accel_workload_memory_used_bytes", { namespace: "ml" })
          .map(({ labels }) => labels.pod);
        expect([metrics.state("pods"), named.sort(), metrics.value("accel_device_up")]).toEqual([state, pods, 1]);
        return metrics;
      }, 80_000);

    await shows("failed", []);
    expect((await agent.snapshot()).sources.find(({ source }) => source === "pods")!.detail).toContain("401");
    writeFileSync(join(credentials, "token"), token);
    const metrics = await shows("ok", ["first"]);
    expect(metrics.value("accel_workload_memory_used_bytes", { pod: "first", container: "main" })).toBe(100 * 2 ** 20);
    expect(metrics.all("accel_pod_info").map(({ labels }) => labels)).toEqual([
      { namespace: "ml", pod: "first", owner_kind: "Deployment", owner: "llm", role: "decode", label_team: "search" },
    ]);
    expect(metrics.text + (await agent.get("/api/v1/snapshot")) + agent.output.stderr).not.toContain("hunter2");

    await addPod("second", 102);
    await shows("ok", ["first", "second"]);
    await deletePod("second");
    await shows("ok", ["first"]);

    await cluster.stopServer();
    await eventually(async () => expect((await agent.metrics()).state("pods")).not.toBe("ok"));
    await cluster.startServer();
    await deletePod("first");
    kubelet.pods = [];
    await shows("ok", []);
    await eventually(async () => {
      const lines = (await agent.metrics()).text.split("\n").filter((line) => line.includes('pod="first"'));
      // Only its accounting stays, to be scraped.
      expect(lines.filter((line) => !/^accel_allocation_\w+_total/.test(line))).toEqual([]);
    });
    expect((await agent.stop()).code).toBe(0);
  }, 300_000);
});
