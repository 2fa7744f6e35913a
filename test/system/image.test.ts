import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { uuidOf } from "../simulators/nvml/index.ts";
import { parseMetrics } from "../support/metrics.ts";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { ROOT, scratch, start } from "../support/processes.ts";

interface Stage {
  root: string;
  USER?: string;
  EXPOSE?: string;
  ENTRYPOINT?: string;
  CMD?: string;
}

const linesOf = (file: string) =>
  readFileSync(join(ROOT, file), "utf8")
    .replaceAll("\\\n", "")
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("#"));

function buildContext() {
  const [everything, ...exceptions] = linesOf(".dockerignore");
  expect(everything).toBe("*");
  const context = scratch();
  for (const path of exceptions.map((line) => line.slice(1)))
    cpSync(join(ROOT, path), join(context, path), { recursive: true });
  return context;
}

/** Performs the Dockerfile with a folder for each stage, and this machine's Node in place of the base image's. */
async function buildStages() {
  const context = buildContext();
  const stages: Record<string, Stage> = {};
  let [stage, workdir] = [{ root: "" } as Stage, "/"];
  for (const line of linesOf("daemonset/Dockerfile")) {
    const [instruction, ...words] = line.split(/\s+/);
    if (instruction === "FROM") {
      [stage, workdir] = [{ root: scratch() }, "/"];
      stages[words[2]] = stage;
      if (words[0].includes("NODE_IMAGE")) {
        // A link, because some builds of Node find their libraries beside the real file.
        mkdirSync(join(stage.root, "usr/local/bin"), { recursive: true });
        symlinkSync(process.execPath, join(stage.root, "usr/local/bin/node"));
      }
    } else if (instruction === "WORKDIR") {
      workdir = words[0];
      mkdirSync(join(stage.root, workdir), { recursive: true });
    } else if (instruction === "COPY") {
      const from = words[0].startsWith("--from=") ? stages[words.shift()!.slice(7)].root : context;
      const target = join(stage.root, posix.resolve(workdir, words.pop()!));
      for (const source of words.map((word) => join(from, word))) {
        const to = statSync(source).isDirectory() ? target : join(target, basename(source));
        mkdirSync(dirname(to), { recursive: true });
        cpSync(source, to, { recursive: true, verbatimSymlinks: true });
      }
    } else if (instruction === "RUN") {
      const env = { ...process.env, npm_config_prefer_offline: "true" };
      const { code, stdout, stderr } = await start("sh", ["-c", words.join(" ")], {
        cwd: join(stage.root, workdir),
        env,
      }).exited;
      expect(code, stdout + stderr).toBe(0);
    } else {
      expect(["ARG", "ENV", "USER", "EXPOSE", "ENTRYPOINT", "CMD"]).toContain(instruction);
      stage[instruction] = words.join(" ");
    }
  }
  return stages;
}

describe("the image", () => {
  let stages: Record<string, Stage>;
  beforeAll(async () => {
    stages = await buildStages();
  }, 400_000);

  it("holds the built agent and its run-time packages, and no sources or tools", () => {
    const app = join(stages.agent.root, "usr/local/lib/accelens");
    const { dependencies } = JSON.parse(readFileSync(join(app, "package.json"), "utf8"));
    const has = (name: string) => existsSync(join(app, "node_modules", name));
    expect(readdirSync(app)).toEqual(["LICENSE", "dist", "node_modules", "package.json"]);
    expect(Object.keys(dependencies).filter((name) => !has(name))).toEqual([]);
    expect(["typescript", "vitest", "tsx", "@kubernetes/client-node", "openid-client"].filter(has)).toEqual([]);
    expect(Object.keys(stages).at(-1)).toBe("agent");
  });

  it.each(["agent", "dcgm"])("starts from the %s stage with nothing but its own files", async (name) => {
    const { root, ENTRYPOINT, CMD, USER } = stages[name];
    const PATH = join(root, "usr/local/bin");
    const { stdout, code } = await start(JSON.parse(ENTRYPOINT!)[0], [...JSON.parse(CMD!), "--help"], { env: { PATH } })
      .exited;
    expect([code, USER]).toEqual([0, "65532:65532"]);
    expect(stdout).toContain("--pod-resources-socket");
  });

  it.skipIf(lacksNamespaces())(
    "runs as the manifest would: no capabilities, read-only, probed, and naming a pod",
    async () => {
      const { root, ENTRYPOINT } = stages.agent;
      const ran = await inNamespace(
        new URL("../support/manifest-pod.ts", import.meta.url),
        "runManifestPod",
        root,
        JSON.parse(ENTRYPOINT!),
      );
      expect(ran.probes).toEqual([200, 200]);
      expect(ran.status).toMatch(/CapBnd:\s+0+\n.*NoNewPrivs:\s+1/s);
      const metrics = parseMetrics(ran.metrics);
      expect([metrics.state("kubelet"), metrics.state("pods")]).toEqual(["ok", "ok"]);
      expect(metrics.value("accel_allocation_info", { uuid: uuidOf(0), namespace: "ml", pod: "trainer" })).toBe(1);
      expect(ran.exit.code, ran.exit.stderr).toBe(0);
    },
  );
});
