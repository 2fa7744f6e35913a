import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { headline } from "../../../../apps/doctor/check/text.ts";
import { simulateNvml } from "../../../simulators/nvml/index.ts";
import { aSnapshot } from "../../../support/builders.ts";
import { run } from "../../../support/command.ts";
import { freePort, ROOT, start } from "../../../support/processes.ts";
import { nodeFiles, xidText } from "../../../support/sick-node.ts";

const check = (args: string[], env = {}) => run(["check", "--wait", "60s", ...args], { env });

it("exits 0, then 1 for a fatal XID, and 0 again after --clear, which has no variable", async () => {
  const node = nodeFiles();
  const args = [...node.args, ...simulateNvml(["h100", "h100"]).args];
  expect(await check(args)).toMatchObject({ code: 0, stdout: "ok: no fault on 2 devices\n" });

  node.say(xidText(1, 79));
  const sick = await check([...args, "--json"], { ACCELENS_CLEAR: "true" });
  expect(sick.code).toBe(1);
  expect(JSON.parse(sick.stdout)).toMatchObject({
    version: 1,
    verdict: "drain",
    action: "reboot",
    reasons: [{ kind: "xid_fatal", device: "gpu1", summary: "gpu1 reported XID 79, which calls for a reboot." }],
    blindSpots: [],
  });

  node.say(xidText(0, 48));
  expect((await check([...args, "--clear"])).code).toBe(0);
  expect((await check(args)).code).toBe(0);
});

describe("on the simulated driver, in one run", () => {
  const verdictOf = async (args: string[]) => {
    const { verdict, action, reasons } = JSON.parse((await check([...args, "--json"])).stdout);
    return [verdict, action, ...reasons.map(({ kind, device }) => `${kind} ${device}`)];
  };

  it("healthy GPUs of every kind are ok", async () => {
    const driver = simulateNvml(["h100", "h100Mig", "a100", "t4", "gb200", "gb200"]);
    expect(await verdictOf(driver.args)).toEqual(["ok", "none"]);
  });

  it("finds the faults that the driver gives no event for", async () => {
    const node = nodeFiles();
    const driver = simulateNvml(["h100", "h100", "h100", "h100"], { kernelLog: node.log });
    driver.sufferXid(0, 119);
    driver.set(1, { nvlink: { up: 12 } });
    driver.set(2, { fabric: { state: 2 } });
    expect(await verdictOf([...driver.args, ...node.args])).toEqual([
      "drain",
      "service",
      "fabric_unhealthy gpu2",
      "xid_fatal gpu0",
      "recovery_required gpu0",
      "nvlink_degraded gpu1",
    ]);
  });
});

it("exits 3 when the driver cannot be used", async () => {
  const driver = simulateNvml(["h100"], { initError: 18 });
  expect(await check(driver.args)).toMatchObject({ code: 3, stdout: expect.stringMatching(/^unknown.*mismatch/s) });
});

it("exits 3 for an agent that gives no verdict, and for one that is not there", async () => {
  const old = createServer((_request, response) => response.end(JSON.stringify(aSnapshot())));
  await new Promise<void>((resolve) => old.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void old.close());
  const answer = await check(["--from", `127.0.0.1:${(old.address() as AddressInfo).port}`]);
  expect(answer).toMatchObject({ code: 3, stdout: expect.stringMatching(/^unknown: This agent .* gives no verdict/) });
  const silence = await check(["--json", "--from", `127.0.0.1:${await freePort()}`]);
  expect([silence.code, JSON.parse(silence.stdout).verdict]).toEqual([3, "unknown"]);
});

it("refuses --clear without a state folder", async () => {
  expect(await check(["--clear"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--state-dir") });
});

it("keeps its first line to 80 bytes of whole, printable characters", () => {
  const reasons = [{ kind: "device_down", summary: `\n\x1b${"가".repeat(60)}` } as const];
  const line = headline({ verdict: "drain", action: "reboot", reasons, blindSpots: [] }, { devices: 1, demo: false });
  expect(Buffer.byteLength(line)).toBeLessThanOrEqual(80);
  expect(line).toMatch(/^drain \(reboot\): \P{Cc}+가\.\.\.$/u);
});

describe("the Slurm script", () => {
  it.each([
    [1, "drain (reboot): a", "none", "update NodeName=n1 State=DRAIN Reason=accelens: drain (reboot): a\n"],
    [1, "drain (reboot): a", "accelens: drain (reboot): a", ""],
    [1, "drain (reboot): a", "bad DIMM", ""],
    [1, "", "none", ""],
    [0, "ok: a", "accelens: drain (reboot): a", "update NodeName=n1 State=UNDRAIN\n"],
    [0, "ok: a", "bad DIMM", ""],
    [3, "unknown: a", "accelens: drain (reboot): a", ""],
    [3, "unknown: a", "none", ""],
  ])("on exit %d with %j and the reason %j runs %j", async (status, line, reason, command) => {
    const { root, write } = nodeFiles();
    const programs = {
      accelens: `printf '%s\\nmore\\n' '${line}'; exit ${status}`,
      sinfo: `printf '%s\\n' '${reason}' '${reason}'`,
      scontrol: `echo "$@" >> ${root}/commands`,
    };
    for (const [name, script] of Object.entries(programs)) {
      write(`bin/${name}`, `#!/bin/sh\n${script}\n`);
      chmodSync(join(root, "bin", name), 0o755);
    }
    const env = { PATH: join(root, "bin"), SLURMD_NODENAME: "n1" };
    await start(join(ROOT, "daemonset/slurm/accelens-health-check"), [], { env }).exited;
    const commands = join(root, "commands");
    expect(existsSync(commands) ? readFileSync(commands, "utf8") : "").toBe(command);
  });
});
