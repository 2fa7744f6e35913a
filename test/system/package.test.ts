import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { environment } from "../support/command.ts";
import { libraryExamples } from "../support/library-examples.ts";
import { LLAMA_TOOLS } from "../support/llama.ts";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { eventually, freePort, ROOT, scratch, start } from "../support/processes.ts";
import { lacks } from "../support/tools.ts";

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
  const tarballs = scratch();
  /** The `accelens` command of each install that has been made. */
  const commands: string[] = [];

  async function sh(cwd: string, command: string, ...args: string[]) {
    const { code, stdout, stderr } = await start(command, args, { cwd, env }).exited;
    expect(code, stdout + stderr).toBe(0);
    expect(stderr).not.toMatch(/EBADENGINE|TAR_ENTRY_ERROR/);
    return stdout;
  }

  async function expectCommandsIn(bin: string) {
    const simulator = simulateNvml(["t4"]);
    const snapshot = await sh(bin, "./accelens", "snapshot", "--json", "--no-dcgm", ...simulator.args);
    expect(JSON.parse(snapshot).devices).toMatchObject([{ model: "Tesla T4", up: true }]);
    expect(await sh(bin, "./agent", "top", "--demo", "--once")).toContain("DEMO");
    commands.push(join(bin, "accelens"));
  }

  /** The manual's examples compile against the installed declarations, and a wrong use does not. */
  async function expectLibraryIn(project: string) {
    const examples = libraryExamples();
    const files = examples.map(({ code }, index) => {
      writeFileSync(join(project, `example-${index}.mts`), code);
      return `example-${index}.mts`;
    });
    const misuse = `import type { Snapshot } from "accelens";
      declare const snapshot: Snapshot;
      // @ts-expect-error A reading may be absent.
      snapshot.devices.map((device) => device.powerWatts.toFixed());`;
    writeFileSync(join(project, "misuse.mts"), misuse);
    const compiler = join(ROOT, "node_modules/.bin/tsc");
    const nodeTypes = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
    await sh(project, compiler, "--strict", "--module", "nodenext", ...nodeTypes, "misuse.mts", ...files);
    expect(await sh(project, process.execPath, "example-0.mjs")).toBe(examples[0].output);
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
    expect(npm.output.stderr).not.toContain("EBADENGINE");
    await expect(fetch(`http://${address}/healthz`)).rejects.toThrow();
  });

  it("packs a tarball", async () => {
    await sh(clone, "npm", "pack", "--pack-destination", tarballs);
    expect(readdirSync(tarballs)).toHaveLength(1);
  });

  describe.each([
    ["the tarball", () => join(tarballs, readdirSync(tarballs)[0])],
    ["git", () => `git+file://${clone}`],
  ])("an install from %s", (_, source) => {
    it("into a project gives both commands and the library", async () => {
      const project = scratch();
      writeFileSync(join(project, "package.json"), "{}");
      await sh(project, "npm", "install", source());
      await expectCommandsIn(join(project, "node_modules/.bin"));
      await expectLibraryIn(project);
    });

    it("with -g gives both commands", async () => {
      const prefix = scratch();
      await sh(prefix, "npm", "install", "-g", "--prefix", prefix, source());
      await expectCommandsIn(join(prefix, "bin"));
    });
  });

  it.skipIf(lacks("prometheus", ...LLAMA_TOOLS) || lacksNamespaces())(
    "the clone and each install are scraped by Prometheus, and find a llama-server",
    async () => {
      expect(commands).toHaveLength(4);
      const launches = [["npm", "start", "--prefix", clone, "--"], ...commands.map((command) => [command, "serve"])];
      const scenario = new URL("package.scenario.ts", import.meta.url);
      const { tokens, devices } = await inNamespace(scenario, "serveFromEach", launches, 20);
      expect(tokens).toEqual([20, 20, 20, 20, 20]);
      expect(devices).toEqual([1, 1, 1, 1, 1]);
    },
  );
});
