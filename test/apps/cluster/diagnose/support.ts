import { buildPicture } from "../../../../apps/cluster/build/index.ts";
import { demoCluster } from "../../../../apps/cluster/demo/index.ts";

export const START = Date.UTC(2026, 0, 1);

/** A copy of the healthy demo cluster's inputs, with ways to reach the parts that a test breaks. */
export function healthyCluster() {
  // JSON also parts what the demo shares, such as a template and its pods, as an API server does.
  const fresh = demoCluster({ faults: false }, START).inputsAt(START);
  const inputs: any = { ...structuredClone(fresh), objects: JSON.parse(JSON.stringify(fresh.objects)) };
  const object = (kind: string, name: string) => inputs.objects[kind].find((one) => one.metadata.name === name);
  const pods = (app: string) => inputs.objects.pods.filter((pod) => pod.metadata.labels.app === app);
  const nameOf = (app: string, index: number) => pods(app)[index].metadata.name;
  return {
    inputs,
    object,
    pods,
    engine: (app: string, index = 0) => inputs.readings.engines.find(({ pod }) => pod === nameOf(app, index)),
    device: (app: string, index = 0) =>
      inputs.readings.devices.find((device) => device.pods[0]?.pod === nameOf(app, index)),
    backends: (route: string) => object("httproutes", route).spec.rules[0].backendRefs,
    /** Changes the engine's container in a Deployment and in its pods, as a finished rollout does. */
    change(app: string, edit: (container: any) => void) {
      for (const { spec } of [object("deployments", app).spec.template, ...pods(app)]) edit(spec.containers[0]);
    },
    scale(app: string, replicas: number) {
      const gone = pods(app).slice(replicas);
      inputs.objects.pods = inputs.objects.pods.filter((pod) => !gone.includes(pod));
      object("deployments", app).spec.replicas = replicas;
      object("deployments", app).status.readyReplicas = replicas;
    },
    remove(kind: string, name: string) {
      inputs.objects[kind] = inputs.objects[kind].filter((one) => one.metadata.name !== name);
      if (kind === "deployments")
        inputs.objects.pods = inputs.objects.pods.filter((pod) => pod.metadata.labels.app !== name);
    },
    unready(app: string, waitingFor?: string) {
      const { status } = pods(app)[0];
      status.conditions[0].status = "False";
      if (waitingFor)
        Object.assign(status.containerStatuses[0], { restartCount: 3, state: { waiting: { reason: waitingFor } } });
      object("deployments", app).status.readyReplicas -= 1;
    },
    source(name: string, fields: object) {
      Object.assign(
        inputs.sources.find((source) => source.name === name),
        fields,
      );
    },
  };
}

export type Cluster = ReturnType<typeof healthyCluster>;

export function pictureOf(edit: (cluster: Cluster) => unknown = () => {}) {
  const cluster = healthyCluster();
  edit(cluster);
  return buildPicture(cluster.inputs);
}

export const PREFILL = "llama-70b-prefill";
export const DECODE = "llama-70b-decode";
