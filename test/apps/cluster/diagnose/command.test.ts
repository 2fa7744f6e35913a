import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { openFeed } from "../../../../apps/cluster/open.ts";
import { settingsFrom } from "../../../../common/settings/setting.ts";
import { run } from "../../../support/command.ts";
import { scratch } from "../../../support/processes.ts";

describe("cluster diagnose", () => {
  it("labels the demo, joins its layers and exits 1", async () => {
    const { code, stdout } = await run(["cluster", "diagnose", "--demo"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^DEMO/);
    expect(stdout).toContain("is slow because its decode pod's GPU is throttled");
  });

  it("exits 3 with one line for a kubeconfig that is not there", async () => {
    const { code, stderr } = await run(["cluster", "diagnose", "--kubeconfig", join(scratch(), "none")]);
    expect(code).toBe(3);
    expect(stderr.trimEnd().split("\n")).toHaveLength(1);
  });

  it("exits 3 when it crashes", async () => {
    const crash = join(scratch(), "crash.cjs");
    writeFileSync(crash, "process.stdout.write = () => { process.nextTick(() => { throw new Error('crash'); }); };");
    const { code, stderr } = await run(["cluster", "diagnose", "--demo"], {
      env: { NODE_OPTIONS: `--require ${crash}` },
    });
    expect(stderr).toContain("crash");
    expect(code).toBe(3);
  });

  it("gives the API server the header that names the prefill pod", async () => {
    const server = createServer(({ method, url, headers }, response) => {
      response.end(`${method} ${url} ${headers["x-prefiller-host-port"]}`);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const kubeconfig = join(scratch(), "config");
    const config = {
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test" } }],
      clusters: [{ name: "test", cluster: { server: `http://127.0.0.1:${(server.address() as any).port}` } }],
    };
    writeFileSync(kubeconfig, JSON.stringify(config));
    const feed = await openFeed(settingsFrom({ kubeconfig }));
    onTestFinished(() => {
      feed.stop();
      server.close();
    });
    const headers = { "x-prefiller-host-port": "prefill:8000" };
    const { text } = await feed.proxy({
      target: "/Pod/llm/decode",
      port: 8000,
      path: "/v1/completions",
      json: {},
      headers,
    });
    expect(text).toBe("POST /api/v1/namespaces/llm/pods/decode:8000/proxy/v1/completions prefill:8000");
  });
});
