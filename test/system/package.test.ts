import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { environment } from "../support/command.ts";
import { eventually, freePort, ROOT, scratch, start } from "../support/processes.ts";

/** An environment in which compiling C fails. */
function withoutCompiler() {
  const folder = scratch();
  for (const name of ["cc", "c++", "gcc", "g++", "clang", "make", "cmake"])
    writeFileSync(join(folder, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(package|lifecycle|config_local_prefix)/.test(name),
  );
  const quiet = { npm_config_audit: "false", npm_config_fund: "false", npm_config_prefer_offline: "true" };
  const path = process.env.PATH!.split(":").filter((entry) => !entry.includes("node_modules/.bin"));
  return environment({
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    ...quiet,
    PATH: [folder, ...path].join(":"),
  });
}

describe("outside the checkout", { timeout: 300_000 }, () => {
  const env = withoutCompiler();
  const clone = scratch();

  async function sh(cwd: string, command: string, ...args: string[]) {
    const { code, stdout, stderr } = await start(command, args, { cwd, env }).exited;
    expect(code, stderr).toBe(0);
    return stdout;
  }

  async function expectWorking(source: string) {
    const project = scratch();
    writeFileSync(join(project, "package.json"), "{}");
    await sh(project, "npm", "install", source);
    const simulator = simulateNvml(["t4"]);
    const { devices } = JSON.parse(
      await sh(project, "node_modules/.bin/accelens", "snapshot", "--json", "--no-dcgm", ...simulator.args),
    );
    expect(devices).toMatchObject([{ model: "Tesla T4", up: true }]);
    expect(await sh(project, "node_modules/.bin/agent", "top", "--demo", "--once")).toContain("DEMO");
  }

  beforeAll(async () => {
    for (const file of (await sh(ROOT, "git", "ls-files", "-z")).split("\0").filter(Boolean)) {
      mkdirSync(join(clone, file, ".."), { recursive: true });
      cpSync(join(ROOT, file), join(clone, file));
    }
    await sh(
      clone,
      "sh",
      "-c",
      "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm copy",
    );
  });

  it("`npm start` on a fresh clone serves, and stops on SIGTERM", async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const npm = start("npm", ["start", "--", "--listen", address], { cwd: clone, env });
    try {
      await eventually(
        async () =>
          expect(await (await fetch(`http://${address}/metrics`)).text()).toContain("accel_host_memory_total_bytes"),
        200_000,
      );
    } finally {
      await npm.stop();
    }
    await expect(fetch(`http://${address}/healthz`)).rejects.toThrow();
  });

  it("the packed tarball gives both commands", async () => {
    const folder = scratch();
    await sh(clone, "npm", "pack", "--pack-destination", folder);
    await expectWorking(join(folder, readdirSync(folder)[0]));
  });

  it("an install from git gives both commands", () => expectWorking(`git+file://${clone}`));
});
