import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { fakeNvidiaSmi, NOTHING_ELSE, smiH100, smiLog } from "../apps/doctor/verify/nvidia-smi.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { lacksNamespaces, startIsolated } from "../support/namespace.ts";
import { ROOT, scratch, start } from "../support/processes.ts";

/** Compressing Node takes seconds of CPU, which is minutes on a crowded machine. */
const SLOW = { timeout: 300_000 };

it.skipIf(lacksNamespaces())("the verification bundle runs with an empty PATH and no network", SLOW, async () => {
  const folder = scratch();
  const archive = join(folder, "bundle.tgz");
  const packing = start(process.execPath, ["--import", "tsx", "scripts/verify-bundle/pack.ts", archive], { cwd: ROOT });
  expect(await packing.exited).toMatchObject({ code: 0 });
  expect(statSync(archive).size).toBeLessThan(60e6);
  execFileSync("tar", ["-xzf", archive, "-C", folder]);

  const results = join(folder, "results");
  const flags = [...NOTHING_ELSE, ...simulateNvml(["h100"]).args, ...fakeNvidiaSmi([smiLog(smiH100())]).flags];
  const script = ["/bin/sh", join(folder, "accelens-verify/run.sh"), results, ...flags];
  const run = await startIsolated("env", ["-i", "PATH=", "NODE_NAME=planted-node7", ...script]).exited;
  expect(run, run.stdout + run.stderr).toMatchObject({ code: 0 });
  expect(run.stdout).toMatch(/^PASS +verify.*\nPASS +capture.*\nSKIPPED +PyTorch/);

  const files = readdirSync(results).sort();
  expect(files).toEqual(["capture.json", "results.json", "summary.txt", "verify.txt"]);
  for (const file of files)
    expect(readFileSync(join(results, file), "utf8")).not.toMatch(/planted|5e1a7ed0|1650000000000/);
});
