import { DEVICES_PER_NODE, GIB, GPU, NAMESPACE } from "../plan/fleet.ts";
import { type DemoNode, type DemoStack, hashOf } from "../plan/layout.ts";
import type { Store } from "./store.ts";
import { addPod } from "./workloads.ts";

export const NODE_CPUS = 96;
export const NODE_MEMORY_BYTES = 1024 * GIB;
const MONITORING = "monitoring";

export function addNode(store: Store, node: DemoNode): void {
  const { name, number, hardware } = node;
  const capacity = { cpu: String(NODE_CPUS), memory: "1024Gi", [hardware.resource]: String(DEVICES_PER_NODE) };
  const object = store.add(
    "nodes",
    { name, labels: { "kubernetes.io/hostname": name, "topology.kubernetes.io/zone": `demo-${"ab"[number % 2]}` } },
    {
      spec: {},
      status: {
        capacity,
        allocatable: capacity,
        conditions: store.conditions("Ready"),
        addresses: [{ type: "InternalIP", address: `198.19.${(number + 1) >> 8}.${(number + 1) & 255}` }],
        nodeInfo: { kubeletVersion: "v1.34.3" },
      },
    },
  );
  if (node.isSick) {
    store.event(object, 12, {
      type: "Warning",
      reason: "AcceleratorFault",
      message: "gpu0 reported XID 119",
      count: 3,
    });
  }
  const labels = { "app.kubernetes.io/name": "accelens" };
  const agent = {
    name: "accelens",
    image: "registry.example/accelens",
    ports: [{ name: "metrics", containerPort: 9430 }],
  };
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "DaemonSet", name: "accelens", uid: "demo", controller: true },
  ];
  const metadata = { name: `accelens-${hashOf(name, 5)}-${number}`, namespace: MONITORING, labels, ownerReferences };
  addPod(store, metadata, { metadata: { labels }, spec: { containers: [agent] } }, { node });
}

function profileId({ name, hardware }: DemoNode, index: number): string {
  return `${name}/${hardware.vendor}:${index}`;
}

/** A profile for each device of these nodes, and the placement of one stack. */
export function addAirm(store: Store, nodes: readonly DemoNode[], stack: DemoStack | undefined): void {
  for (const node of nodes) {
    const { vendor, model, memoryBytes, limitWatts } = node.hardware;
    const isGpu = node.hardware === GPU;
    for (let index = 0; index < DEVICES_PER_NODE; index++) {
      const spec = {
        id: profileId(node, index),
        node: node.name,
        vendor,
        model,
        memoryBytes,
        memoryKind: "hbm",
        peakTflops: { fp16: isGpu ? "900" : "200" },
        peakSource: "demo",
        powerLimitW: String(limitWatts),
        interconnect: isGpu ? ["nvlink", "pcie"] : ["pcie"],
      };
      store.add("acceleratorprofiles", { name: `${node.name}-${vendor}-${index}` }, { spec });
    }
  }
  if (!stack) return;
  const decisions = stack.servers.map(({ plan }) => ({
    pool: stack.name,
    workload: { kind: plan.role, model: stack.model },
    acceleratorIds: nodes.flatMap((node) =>
      node.holders.flatMap((pod, index) => (pod?.plan === plan ? [profileId(node, index)] : [])),
    ),
    kvTransport: "nixl",
    reason: plan.role === "prefill" ? "the most compute" : "the most memory bandwidth",
  }));
  const placement = { protocol: 1, generation: 7, updatedAt: store.ago(45), decisions };
  const data = { "decisions.json": JSON.stringify(placement) };
  store.add("configmaps", { name: "airm-placement", namespace: NAMESPACE }, { data });
}

/** Adds pods that serve no model, until the cluster has `total` pods. */
export function addOtherPods(store: Store, nodes: readonly DemoNode[], total: number): void {
  const labels = { app: "batch" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "job", image: "registry.example/batch:1" }] } };
  for (let number = store.objects.pods?.length ?? 0; number < total; number++) {
    const node = nodes[number % nodes.length];
    if (node) addPod(store, { name: `batch-${number}`, namespace: "batch", labels }, template, { node });
  }
}
