import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { headline } from "../../../../apps/doctor/check/text.ts";
import { startKubelet } from "../../../simulators/kubelet/index.ts";
import { simulateNvml, uuidOf } from "../../../simulators/nvml/index.ts";
import { aSnapshot } from "../../../support/builders.ts";
import { run } from "../../../support/command.ts";
import { lacksNamespaces } from "../../../support/namespace.ts";
import { freePort, ROOT, start } from "../../../support/processes.ts";
import { nodeFiles, xidText } from "../../../support/sick-node.ts";
import { lacksSamples, SAMPLES } from "../../../support/tools.ts";
import { simulateCapture } from "../verify/nvidia-smi.ts";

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

describe.skipIf(lacksSamples)("the capture of a healthy node", () => {
  it.each([
    ["a100-vm", "1 device"],
    ["l40s", "1 device"],
    ["gb200", "4 devices"],
  ])("%s is ok", async (name, devices) => {
    const xml = readFileSync(join(SAMPLES, `health/nvidia-smi-${name}.xml`), "utf8");
    const node = nodeFiles();
    for (const [, address] of xml.matchAll(/<pci_bus_id>0000([^<]+)/g)) node.plug(address.toLowerCase());
    node.write("kmsg", readFileSync(join(SAMPLES, "health/kmsg-no-xid.log")));
    const answer = await check([...node.args, ...simulateCapture(xml).args]);
    expect(answer).toMatchObject({ code: 0, stdout: `ok: no fault on ${devices}\n` });
  });
});

it("misses a GPU that the kubelet offers and no pod holds", async () => {
  const kubelet = await startKubelet();
  onTestFinished(kubelet.stop);
  const args = [...simulateNvml(["h100", "h100"]).args, "--pod-resources-socket", kubelet.socket];
  kubelet.allocatable = [0, 1, 2].flatMap((gpu) => [`${uuidOf(gpu)}::0`, `${uuidOf(gpu)}::1`]);
  expect(await check(args)).toMatchObject({ code: 1, stdout: expect.stringContaining("the kubelet knows of 3") });
  kubelet.allocatable = undefined;
  expect(await check(args)).toMatchObject({ code: 0 });
});

describe.skipIf(lacksNamespaces())("a state folder that really is", () => {
  const READ_ONLY = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"';
  const FULL = `cp "$0/health.json" "$0.json" && mount -t tmpfs -o size=16k none "$0" && cp "$0.json" "$0/health.json" &&
    ! cat /dev/zero >"$0/filler" 2>/dev/null`;

  it.each([
    ["read-only", READ_ONLY, "the file system is read-only"],
    ["full", FULL, "the disk is full"],
  ])("%s is named once, keeps its faults, and refuses --clear", async (_name, spoil, cause) => {
    const node = nodeFiles();
    const args = ["check", "--wait", "60s", ...node.args, "--expect-devices", "0"];
    mkdirSync(node.state);
    node.say(xidText(0, 119));
    await run(args);
    node.write("kmsg", "");

    const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", `${spoil} && exec "$@"`, node.state];
    const { code, stdout, stderr } = await run(args, { wrapper });
    expect([code, stderr, stdout.split(cause).length - 1]).toEqual([1, "", 1]);
    expect(await run([...args, "--clear"], { wrapper })).toMatchObject({
      code: 3,
      stderr: `accelens: cannot note the repair in ${node.state}: ${cause}\n`,
    });
  });
});

it("exits 3 when the driver cannot be used", async () => {
  const driver = simulateNvml(["h100"], { initError: 18 });
  expect(await check(driver.args)).toMatchObject({ code: 3, stdout: expect.stringMatching(/^unknown.*mismatch/s) });
});

it("exits 3 for a saved log that cannot be read, since nothing else is judged", async () => {
  expect(await check(["--kernel-log", "/no/such/log", "--expect-devices", "0"])).toMatchObject({ code: 3 });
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
