import { describe, expect, it } from "vitest";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";

const SCENARIOS = new URL("./join.scenario.ts", import.meta.url);

describe.skipIf(lacksNamespaces())("in namespaces of its own", () => {
  it.skipIf(lacks("prometheus")).concurrent(
    "an engine is tied to its workers' GPUs, and Prometheus gives its joules per token within 5%",
    async () => {
      expect(await inNamespace(SCENARIOS, "engineOnTwoGpus", [400, 500], 1200)).toEqual(["gpu2", "gpu3"]);
    },
    200_000,
  );

  it.concurrent("a PID that the kernel reuses between two rounds is noticed", async () => {
    expect(await inNamespace(SCENARIOS, "reusedPid")).toEqual([
      { pid: 5000, name: "sleep" },
      { pid: 5000, name: "tail", reusedAt: 1 },
    ]);
  });

  it.concurrent("the host's PIDs are not matched against the container's processes", async () => {
    const { workloads, devices, sources } = await inNamespace(SCENARIOS, "foreignPids");
    expect(workloads).toEqual([]);
    expect(devices[0].processes.map(({ name }) => name)).toEqual([undefined, undefined, undefined]);
    expect(sources).toContainEqual(
      expect.objectContaining({ source: "processes", state: "degraded", fix: expect.stringContaining("hostPID") }),
    );
  });
});
