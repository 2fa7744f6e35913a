import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, it } from "vitest";
import { parseHistory, parseSnapshot } from "../../agent/model/parse-snapshot.ts";
import { MAIN, run, serve } from "../support/command.ts";
import { eventually, ROOT, start } from "../support/processes.ts";

describe.concurrent("a running exporter", () => {
  let agent: Awaited<ReturnType<typeof serve>>;
  beforeAll(async () => {
    agent = await serve(["--demo", "8", "--demo-vendors", "nvidia,rebellions,furiosa", "--per-process"]);
  });

  it("labels demo data, and has no duplicate series", async () => {
    const metrics = await agent.metrics();
    expect(metrics.value("accel_build_info", { demo: "true" })).toBe(1);
    expect(metrics.all("accel_device_up")).toHaveLength(8);
    expect(metrics.duplicates()).toEqual([]);
    expect(metrics.series.filter(({ name }) => !name.startsWith("accel_"))).toEqual([]);
    expect(await agent.get("/")).toContain("DEMO");
  });

  it.each([
    ["*/*", "text/plain"],
    ["application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5", "application/openmetrics-text"],
    ["application/openmetrics-text;q=0.2,text/plain;q=0.5", "text/plain"],
  ])("answers Accept %s with %s", async (accept, type) => {
    const response = await fetch(`${agent.url}/metrics`, { headers: { accept } });
    expect(response.headers.get("content-type")?.split(";")[0]).toBe(type);
    expect((await response.text()).endsWith("\n# EOF\n")).toBe(type !== "text/plain");
  });

  it.each([
    ["gzip, br", "gzip"],
    ["identity", null],
    ["gzip;q=0", null],
  ])("answers Accept-Encoding %s with %s", async (offer, encoding) => {
    const response = await fetch(`${agent.url}/metrics`, { headers: { "accept-encoding": offer } });
    expect(response.headers.get("content-encoding")).toBe(encoding);
    expect(await response.text()).toContain("accel_device_up");
  });

  it("serves a snapshot and a history that another accelens reads whole", async () => {
    const snapshot = await agent.snapshot();
    expect(parseSnapshot(snapshot)).toEqual(snapshot);
    await eventually(async () =>
      expect(parseHistory(JSON.parse(await agent.get("/api/v1/history"))).length).toBeGreaterThan(1),
    );
    expect(() => parseSnapshot({ ...snapshot, version: 2 })).toThrow("newer");
    expect(() => parseSnapshot({ ...snapshot, devices: [{}] })).toThrow("devices.0.vendor");
  });

  it("has nothing but its read-only routes", async () => {
    expect((await fetch(`${agent.url}/metrics`, { method: "POST" })).status).toBe(404);
    expect((await fetch(`${agent.url}/nothing`)).status).toBe(404);
    expect(await agent.get("/healthz")).toBe("ok\n");
  });

  it("names a port that is in use, in one line", async () => {
    const second = await run(["serve", "--demo", "--listen", agent.address]);
    expect(second).toMatchObject({
      code: 1,
      stderr: `accelens: cannot listen on ${agent.address}: the port is already in use (--listen)\n`,
    });
  });

  it.each([
    ["is silent", ""],
    ["drips its headers", "GET /metrics HTTP/1.1\r\n"],
  ])("cuts off a client that %s", async (_name, opening) => {
    const socket = connect(Number(new URL(agent.url).port), "127.0.0.1")
      .on("error", () => {})
      .resume();
    socket.write(opening);
    const drip = setInterval(() => opening && socket.write("a: b\r\n"), 1000);
    await eventually(() => expect(socket.destroyed).toBe(true)).finally(() => clearInterval(drip));
  });

  it.each(["SIGTERM", "SIGINT"] as const)("finishes an open scrape on %s and exits 0", async (signal) => {
    const stopping = await serve(["--demo"]);
    const socket = connect(Number(new URL(stopping.url).port), "127.0.0.1").setEncoding("utf8");
    await new Promise((resolve) => socket.write("GET /metrics HTTP/1.1\r\nhost: a\r\n", resolve));
    await stopping.get("/healthz");
    stopping.child.stderr!.once("data", () => socket.write("\r\n"));
    const exited = stopping.stop(signal);
    expect((await once(socket, "data"))[0]).toMatch(/^HTTP\/1.1 200/);
    expect((await exited).code).toBe(0);
  });

  it("serves no old reading after it was suspended", async () => {
    const paused = await serve(["--demo"]);
    const before = await paused.snapshot();
    paused.child.kill("SIGSTOP");
    await sleep(6500);
    const asked = paused.snapshot();
    await sleep(100);
    paused.child.kill("SIGCONT");
    expect((await asked).at - before.at).toBeGreaterThan(6000);
  });
});

describe.concurrent("the command line", () => {
  it("refuses a bad value in one line", async () => {
    const { code, stdout, stderr } = await run(["serve"], { env: { ACCELENS_INTERVAL: "soon" } });
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/^accelens: ACCELENS_INTERVAL \(--interval\) accepts .*\n$/);
  });

  it("prints its version, and help with examples", async () => {
    expect((await run(["--version"])).stdout.trim()).toBe(
      JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version,
    );
    expect(await run(["serve", "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/--listen.*Examples:/s),
    });
  });

  it("says so when its output cannot be written", async () => {
    const { code, stderr } = await start("sh", [
      "-c",
      '"$@" >/dev/full',
      "sh",
      process.execPath,
      MAIN,
      "completion",
      "bash",
    ]).exited;
    expect([code, stderr]).toEqual([1, expect.stringContaining("ENOSPC")]);
  });

  it("prints a snapshot as tables and as JSON", async () => {
    expect((await run(["snapshot", "--demo", "-i", "0.2"])).stdout).toMatch(/^DEMO.*gpu0.*TENSOR/s);
    expect(JSON.parse((await run(["snapshot", "--demo", "64", "-i", "0.2", "--json"])).stdout).devices).toHaveLength(
      64,
    );
  });
});
