import { describe, expect, it } from "vitest";
import { podFromApi } from "../../../../agent/sources/kubernetes/api-pod.ts";
import { apiPod } from "../../../simulators/kubelet/api-server.ts";

const read = (parts: Record<string, object>) => podFromApi(apiPod("p", parts), ["team", "constructor"])!;
const ownedBy = (kind: string, name: string, labels = {}) => ({
  metadata: {
    labels,
    ownerReferences: [
      { kind: "Other", name: "x" },
      { kind, name, controller: true },
    ],
  },
});

describe("a pod from the API", () => {
  it("keeps what the agent uses, and no command, environment or other label", () => {
    const pod = read({
      metadata: { labels: { team: "search", private: "hunter2", "llm-d.ai/role": "prefill" } },
      spec: {
        initContainers: [{ name: "proxy" }],
        containers: [{ name: "main", args: ["--key=hunter2"], env: [{ name: "KEY", value: "hunter2" }] }],
      },
      status: {
        podIP: "10.0.0.5",
        podIPs: [{ ip: "10.0.0.5" }, { ip: "fd00::5" }],
        containerStatuses: [{ name: "main", containerID: "containerd://abc123" }],
      },
    });
    expect(pod).toEqual({
      namespace: "ml",
      name: "p",
      uid: "uid-p",
      role: "prefill",
      labels: { team: "search" },
      containers: [{ name: "proxy" }, { name: "main", id: "abc123" }],
      addresses: ["10.0.0.5", "fd00::5"],
    });
  });

  it.each([
    [ownedBy("ReplicaSet", "llm-7d9f", { "pod-template-hash": "7d9f" }), { kind: "Deployment", name: "llm" }],
    [ownedBy("ReplicaSet", "bare-set"), { kind: "ReplicaSet", name: "bare-set" }],
    [ownedBy("StatefulSet", "db"), { kind: "StatefulSet", name: "db" }],
    [ownedBy("Job", "train-1"), { kind: "Job", name: "train-1" }],
    [ownedBy("Node", "node-1"), undefined],
  ])("names its owner", (parts, owner) => expect(read(parts).owner).toEqual(owner));

  it("knows a static pod by its hash", () => {
    expect(read({ metadata: { annotations: { "kubernetes.io/config.hash": "0f".repeat(16) } } }).uid).toBe(
      "0f".repeat(16),
    );
  });

  it("has no address of its own on the host's network, or once it has finished", () => {
    const status = { podIP: "10.0.0.5" };
    expect(read({ status, spec: { hostNetwork: true } }).addresses).toBeUndefined();
    const done = read({ status: { ...status, phase: "Succeeded" } });
    expect([done.addresses, done.finished]).toEqual([undefined, true]);
  });

  const http = { name: "http", containerPort: 8000 };
  const nccl = { containerPort: 29500 };
  const metrics = { name: "http-metrics", containerPort: 9090 };
  it.each([
    [{}, [http, metrics], [{ port: 9090 }]],
    [
      {},
      [
        { ...metrics, protocol: "UDP" },
        { name: "prompt", containerPort: 1 },
      ],
      undefined,
    ],
    [{ scrape: "true", port: "8000", path: "/stats" }, [metrics], [{ port: 8000, path: "/stats" }, { port: 9090 }]],
    [{ scrape: "true", path: "stats" }, [http], [{ port: 8000, path: "/stats" }]],
    [{ scrape: "true" }, [http, nccl], undefined],
    [{ scrape: "false", port: "8000" }, [metrics], undefined],
    [{ port: "99999" }, [], undefined],
    [{ port: "80", path: "/a b\r\nHost: x" }, [], [{ port: 80 }]],
    [{ port: "80", path: "//elsewhere/x" }, [], [{ port: 80, path: "/elsewhere/x" }]],
  ])("declares metrics ports by %j and its port names", (values, ports, expected) => {
    const annotations = Object.fromEntries(
      Object.entries(values).map(([key, value]) => [`prometheus.io/${key}`, value]),
    );
    expect(read({ metadata: { annotations }, spec: { containers: [{ name: "main", ports }] } }).metricsPorts).toEqual(
      expected,
    );
  });

  it("reads HAMi's choice of devices", () => {
    const annotations = {
      "hami.io/vgpu-devices-allocated": ";GPU-a,NVIDIA,3000,30:GPU-b,NVIDIA,1,0:;GPU-c,NVIDIA,1,0:;",
    };
    expect(read({ metadata: { annotations } }).scheduledDevices).toEqual([["GPU-a", "GPU-b"], ["GPU-c"]]);
  });
});
