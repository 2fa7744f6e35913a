import { stringify } from "yaml";
import { DEFAULT_SITE } from "../../picture/inputs.ts";
import { NAMESPACE } from "../plan/fleet.ts";
import { type DemoNode, type DemoStack, replicaName } from "../plan/layout.ts";
import type { Store } from "./store.ts";
import { addDeployment, SERVING_PORT, selectorOf } from "./workloads.ts";

const CONTROLLER = "gateway.example/controller";
const PARENT = { group: "gateway.networking.k8s.io", kind: "Gateway", name: DEFAULT_SITE.gateway };
const POOL_GROUPS = { v1: "inference.networking.k8s.io", v1alpha2: "inference.networking.x-k8s.io" };
const EPP_PORT = 9002;

export function addGateway(store: Store, node: DemoNode): void {
  const { name } = PARENT;
  store.add(
    "gatewayclasses",
    { name: "demo" },
    { spec: { controllerName: CONTROLLER }, status: { conditions: store.conditions("Accepted") } },
  );
  store.add(
    "gateways",
    { name, namespace: NAMESPACE },
    {
      spec: { gatewayClassName: "demo", listeners: [{ name: "http", port: 80, protocol: "HTTP" }] },
      status: { addresses: [{ value: "192.0.2.10" }], conditions: store.conditions("Accepted", "Programmed") },
    },
  );
  const template = {
    metadata: { labels: { "gateway.networking.k8s.io/gateway-name": name } },
    spec: { containers: [{ name: "envoy", image: "registry.example/envoy:v1.35" }] },
  };
  addDeployment(store, { name, namespace: NAMESPACE }, template, [{ name: replicaName(name, 0), node }]);
}

function pickerConfig(stack: DemoStack): string {
  const weights = { "prefix-cache-scorer": 3, "queue-scorer": 2, "kv-cache-utilization-scorer": 2 };
  const scorers = Object.entries(weights).map(([pluginRef, weight]) => ({ pluginRef, weight }));
  const isSplit = stack.servers.some(({ plan }) => plan.role === "prefill");
  const routing = isSplit ? ["prefill-filter", "decode-filter", "disagg-profile-handler"] : ["single-profile-handler"];
  const schedulingProfiles = (isSplit ? ["prefill", "decode"] : ["default"]).map((name) => ({
    name,
    plugins: [...(isSplit ? [{ pluginRef: `${name}-filter` }] : []), ...scorers, { pluginRef: "max-score-picker" }],
  }));
  const plugins = [...Object.keys(weights), "max-score-picker", ...routing].map((type) => ({ type }));
  const config = { apiVersion: "llm-d.ai/v1alpha1", kind: "EndpointPickerConfig", plugins, schedulingProfiles };
  return stringify(config, { aliasDuplicateObjects: false });
}

export function pickerPodName(stack: DemoStack): string {
  return replicaName(`${stack.name}-epp`, 0);
}

function addPicker(store: Store, stack: DemoStack): string {
  const name = `${stack.name}-epp`;
  const metadata = { name, namespace: NAMESPACE };
  const labels = { app: name };
  const container = {
    name: "epp",
    image: "registry.example/llm-d-inference-scheduler:v0.10.0",
    args: ["--pool-name", stack.name, "--pool-namespace", NAMESPACE, "--config-file", "/config/plugins.yaml"],
    ports: [{ containerPort: EPP_PORT }, { name: "metrics", containerPort: 9090 }],
    volumeMounts: [{ name: "config", mountPath: "/config" }],
  };
  const spec = { containers: [container], volumes: [{ name: "config", configMap: { name } }] };
  store.add("configmaps", metadata, { data: { "plugins.yaml": pickerConfig(stack) } });
  store.add("services", metadata, { spec: { type: "ClusterIP", selector: labels, ports: [{ port: EPP_PORT }] } });
  addDeployment(store, metadata, { metadata: { labels }, spec }, [{ name: pickerPodName(stack), node: stack.home }]);
  return name;
}

function parentsStatus(store: Store): object[] {
  return [{ parentRef: PARENT, controllerName: CONTROLLER, conditions: store.conditions("Accepted", "ResolvedRefs") }];
}

function addPool(store: Store, stack: DemoStack): void {
  const metadata = { name: stack.name, namespace: NAMESPACE };
  const picker = addPicker(store, stack);
  if (stack.pool === "v1alpha2") {
    const extensionRef = { name: picker, portNumber: EPP_PORT, failureMode: "FailClose" };
    store.add("inferencepools-v1alpha2", metadata, {
      spec: { selector: selectorOf(stack), targetPortNumber: SERVING_PORT, extensionRef },
      status: { parent: parentsStatus(store) },
    });
    return;
  }
  const endpointPickerRef = { name: picker, port: { number: EPP_PORT }, failureMode: "FailOpen" };
  store.add("inferencepools", metadata, {
    spec: { selector: { matchLabels: selectorOf(stack) }, targetPorts: [{ number: SERVING_PORT }], endpointPickerRef },
    status: { parents: parentsStatus(store) },
  });
  store.add(
    "inferenceobjectives",
    { name: `${stack.name}-interactive`, namespace: NAMESPACE },
    { spec: { priority: 10, poolRef: { group: POOL_GROUPS.v1, kind: "InferencePool", name: stack.name } } },
  );
}

/** The route of a stack, and the pool or Service that it leads to. */
export function addRouting(store: Store, stack: DemoStack): void {
  const { name, pool, bypassShare = 0 } = stack;
  const metadata = { name, namespace: NAMESPACE };
  const serviceWeight = pool ? Math.round(100 * bypassShare) : 100;
  const backendRefs: object[] = [];
  if (pool) {
    addPool(store, stack);
    backendRefs.push({
      group: POOL_GROUPS[pool],
      kind: "InferencePool",
      name,
      port: SERVING_PORT,
      weight: 100 - serviceWeight,
    });
  }
  if (serviceWeight > 0) {
    const spec = {
      type: "ClusterIP",
      selector: selectorOf(stack),
      ports: [{ port: SERVING_PORT, targetPort: SERVING_PORT }],
    };
    store.add("services", metadata, { spec });
    backendRefs.push({ group: "", kind: "Service", name, port: SERVING_PORT, weight: serviceWeight });
  }
  const matches = [{ path: { type: "PathPrefix", value: `/${name}` } }];
  store.add("httproutes", metadata, {
    spec: { parentRefs: [PARENT], hostnames: ["llm.example.com"], rules: [{ matches, backendRefs }] },
    status: { parents: parentsStatus(store) },
  });
}
