import { expect, it } from "vitest";
import { simulateNvml } from "../../../simulators/nvml/index.ts";
import { run, serve } from "../../../support/command.ts";
import { containerId, procTree } from "../../../support/proc-tree.ts";
import { eventually } from "../../../support/processes.ts";

it.concurrent("serve divides a shared GPU among workloads, whose series end with them", async () => {
  const { root } = procTree({
    10: { cgroup: `/system.slice/docker-${containerId(1)}.scope` },
    11: { cgroup: "/system.slice/slurmstepd.scope/job_4711/step_0" },
    12: { name: 'a"b\\c', argv: ["python3", "--api-key", "s3cret"] },
  });
  const driver = simulateNvml(["h100"]);
  const processes = [10, 11, 12].map((pid) => ({ pid, memoryMiB: pid, smPercent: 30 }));
  driver.set(0, { utilizationPercent: 90, powerWatts: 600, processes });
  const agent = await serve([...driver.args, "--proc-root", root, "--interval", "200ms", "--per-process"]);

  const metrics = await eventually(async () => {
    const scraped = await agent.metrics();
    expect(scraped.all("accel_workload_active_seconds_total").filter(({ value }) => value > 0.1)).toHaveLength(3);
    return scraped;
  });
  const memory = metrics.all("accel_workload_memory_used_bytes").map(({ labels, value }) => [labels.workload, value]);
  expect(Object.fromEntries(memory)).toEqual({
    [containerId(1).slice(0, 12)]: 10 * 2 ** 20,
    "slurm-4711": 11 * 2 ** 20,
    'a"b\\c': 12 * 2 ** 20,
  });
  const joules = metrics.all("accel_workload_energy_joules_total").reduce((sum, { value }) => sum + value, 0);
  expect(joules).toBeLessThanOrEqual(metrics.value("accel_energy_joules_total")!);
  expect(metrics.text + (await agent.get("/api/v1/snapshot"))).not.toContain("s3cret");

  driver.set(0, { processes: [] });
  await eventually(async () => expect((await agent.metrics()).all("accel_workload_energy_joules_total")).toEqual([]));
  await agent.stop();
});

it.concurrent("snapshot shows the findings that one reading makes plain", async () => {
  const driver = simulateNvml(["h100", "h100"]);
  driver.set(1, { utilizationPercent: 20, decoderPercent: 98, lanes: { sm: 10, nvdec: 98 } });
  driver.set(0, { ecc: { corrected: 0, uncorrected: 2 } });
  const { stdout } = await run(["snapshot", "--json", ...driver.args]);
  expect(JSON.parse(stdout).findings).toMatchObject([
    { kind: "ecc_uncorrected", device: "gpu0" },
    { kind: "decoder_bound", device: "gpu1" },
  ]);
});
