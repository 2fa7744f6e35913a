import { join } from "node:path";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { parseMetrics } from "./metrics.ts";
import { eventually, ROOT, start } from "./processes.ts";

export const MAIN = join(ROOT, "dist/cli/main.js");

interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Another build's entry point. */
  main?: string;
  /** A command that goes before it, such as `setpriv …`. */
  wrapper?: string[];
}

/** Stands in for the machine's kernel log and its /sys, whose faults and devices must not decide a test. */
export const BLANK_NODE = {
  kernelLog: join(ROOT, "test/support/blank-node/kernel.log"),
  sysRoot: join(ROOT, "test/support/blank-node"),
};

const OWN_SETUP = /^(ACCELENS_|KUBERNETES_|SLURM_|STATE_DIRECTORY$|NVIDIA_VISIBLE_DEVICES$)/;

/** Discovery is off unless a test turns it on, and nothing of the user's own set-up, cluster or machine leaks in. */
export function environment(extra: Options["env"] = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_SETUP.test(name));
  return {
    ...Object.fromEntries(inherited),
    ACCELENS_DISCOVER: "off",
    ACCELENS_KERNEL_LOG: BLANK_NODE.kernelLog,
    ACCELENS_SYS_ROOT: BLANK_NODE.sysRoot,
    ...extra,
  };
}

/** Starts the built command. */
export function launch(args: string[], { env, cwd, main = MAIN, wrapper = [] }: Options = {}) {
  const [command, ...rest] = [...wrapper, process.execPath, main, ...args];
  return start(command, rest, { env: environment(env), cwd });
}

export function run(args: string[], options: Options = {}) {
  return launch(args, options).exited;
}

/** Starts `serve` on a free loopback port and waits for its first round. */
export async function serve(args: string[] = [], options: Options = {}) {
  const agent = launch(["serve", "--listen", "127.0.0.1:0", ...args], options);
  const url = await eventually(() => {
    const [, address] = /listening on (https?:\/\/[^\s"]+)/.exec(agent.output.stderr) ?? [];
    if (!address) throw new Error(`serve did not start: ${agent.output.stderr}`);
    return address;
  });
  const get = async (path: string) => {
    const response = await fetch(url + path);
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
    return response.text();
  };
  if (url.startsWith("http:")) await eventually(() => get("/readyz"));
  return {
    ...agent,
    url,
    address: new URL(url).host,
    get,
    metrics: async () => parseMetrics(await get("/metrics")),
    snapshot: async (): Promise<Snapshot> => JSON.parse(await get("/api/v1/snapshot")),
  };
}
