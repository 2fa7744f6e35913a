// Builds accelens with the vendor that docs/architecture.md writes and one registry entry, and uses each of its traits.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { holder, startKubelet } from "../simulators/kubelet/index.ts";
import { run, serve } from "../support/command.ts";
import { procTree } from "../support/proc-tree.ts";
import { eventually, ROOT, scratch } from "../support/processes.ts";
import { sourceCopy } from "../support/source-copy.ts";
import { writeTree } from "../support/tool-source.ts";

const TOOL = `#!/bin/sh
case "$1" in
  list) echo "xpu0 ACME-1F3A 87.5"; echo "xpu1 ACME-2B7C 12" ;;
  jobs) echo "job 4242 xpu0 trainer --token hunter2"; echo "job 4343 xpu1 other" ;;
esac
`;

const copy = sourceCopy();
const tool = join(scratch(), "acme-smi");

const options = {
  main: join(copy.root, "dist/cli/main.js"),
  env: { ACCELENS_ACME_COMMAND: tool, COLUMNS: "120", LINES: "40" },
};

async function accelens(...args: string[]) {
  const { code, stdout, stderr } = await run(args, options);
  expect(code, stderr).toBe(0);
  return stdout;
}

const snapshot = async (...args: string[]) => JSON.parse(await accelens("snapshot", "--json", ...args));

beforeAll(async () => {
  writeFileSync(tool, TOOL, { mode: 0o755 });
  const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
  for (const [, file, code] of page.matchAll(/```ts\n\/\/ (agent\/vendors\/acme\/\S+)\n(.*?)```/gs)) {
    writeTree(copy.root, { [file]: code });
  }
  copy.replace("agent/vendors/index.ts", /^/, 'import { acme } from "./acme/index.ts";\n');
  copy.replace("agent/vendors/index.ts", /(VENDORS\b.* = \[.*)\]/, "$1, acme]");
  expect(await copy.build()).toBe("");
});

it("serves its readings, and the totals that follow from them", async () => {
  const agent = await serve([], options);
  onTestFinished(() => {
    agent.child.kill();
  });
  const labels = { vendor: "acme", device: "xpu0", uuid: "ACME-1F3A" };
  await eventually(async () => {
    const metrics = await agent.metrics();
    expect(metrics.value("accel_power_watts", labels)).toBe(87.5);
    expect(metrics.value("accel_energy_joules_total", labels)).toBeGreaterThan(0);
  });
});

it("trusts a PID from another namespace only when that process holds one of its device files", async () => {
  const proc = procTree({
    1: { name: "init", parent: 0, links: { "ns/pid": "pid:[4026532999]" } },
    4242: { name: "trainer", links: { "fd/5": "/dev/xpu0" } },
    4343: { name: "bystander", links: { "fd/5": "/dev/null" } },
  });
  const { workloads } = await snapshot("--proc-root", proc.root);
  expect(workloads).toMatchObject([{ name: "trainer", shares: [{ uuid: "ACME-1F3A", pids: [4242] }] }]);
});

it("matches its Kubernetes resource, and not another vendor's with the same device names", async () => {
  const kubelet = await startKubelet([
    holder("ours", ["xpu0"], { resource: "silicon.example/xpu" }),
    holder("theirs", ["xpu1"], { resource: "other.example/xpu" }),
  ]);
  onTestFinished(() => kubelet.stop());
  const { allocations } = await snapshot("--pod-resources-socket", kubelet.socket);
  expect(allocations).toMatchObject([{ uuid: "ACME-1F3A", pod: "ours", resource: "silicon.example/xpu" }]);
});

it("masks its identifiers and processes in a capture, and keeps the form of its lines", async () => {
  const file = join(scratch(), "capture.json");
  await accelens("doctor", "--capture", file);
  const text = readFileSync(file, "utf8");
  expect(text).not.toMatch(/ACME-1F3A|\b4242\b|trainer|hunter2/);
  const { runs } = JSON.parse(text).tools.find(({ source }) => source === "acme");
  expect(runs.map(({ stdout }) => stdout[0])).toEqual([
    expect.stringMatching(/^xpu0 SERIAL\d{4} 87\.5$/),
    expect.stringMatching(/^job 10\d\d xpu0 program\d <masked>$/),
  ]);
});

it("has a demo, beside the other vendors", async () => {
  const { devices, allocations } = await snapshot("--demo", "8", "--demo-vendors", "nvidia,acme");
  expect(devices.map(({ device }) => device).join(" ")).toBe("gpu0 gpu1 gpu2 gpu3 gpu4 gpu5 xpu0 xpu1");
  expect(allocations).toContainEqual(
    expect.objectContaining({ uuid: "xpu-demo-0001", resource: "silicon.example/xpu" }),
  );
});

it("is drawn by top under its short model name, without gauges for lanes that it cannot have", async () => {
  const screen = await accelens("top", "--once");
  expect(screen).toMatch(/xpu0 +X1/);
  expect(screen).not.toMatch(/tensor/i);
});
