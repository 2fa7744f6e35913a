import { type Health, healthOf } from "../../../agent/model/health.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { isAwaited } from "../../../agent/pipeline/verdict/condition.ts";
import { demoDevices } from "../../../agent/sources/demo/index.ts";
import { stateFolder } from "../../../agent/sources/state/index.ts";
import { within } from "../../../common/deadline.ts";
import { messageOf } from "../../../common/errors.ts";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { openRemotes, wantsRemotes } from "../../../toolkit/clients/agent/index.ts";
import { printJson } from "../../../toolkit/report/print.ts";
import { readNode } from "./local.ts";
import { clear, json, wait } from "./settings.ts";
import { details, headline } from "./text.ts";

const CHECK_VERSION = 1;

const AGENT_STARTING = "advice: The agent is still starting. Ask it again in a few seconds.";
const WAIT_LONGER = "advice: Allow more time, as with --wait 20s, or ask a running agent with --from localhost.";

function statusOf({ verdict }: Health): number {
  if (verdict === "ok") return 0;
  // A verdict that only a newer agent knows is unknown here.
  return verdict === "drain" ? 1 : 3;
}

async function askAgent(setting: Settings): Promise<Snapshot> {
  const [remote, ...others] = await openRemotes(setting);
  if (!remote || others.length > 0) throw new UsageError("check judges one node, so --from takes one agent");
  try {
    const snapshot = await within(remote.snapshot(), Math.max(setting(wait) - performance.now(), 300));
    if (!snapshot) throw new Error("no answer in time");
    return snapshot;
  } catch (error) {
    throw new Error(`cannot ask ${remote.name}: ${messageOf(error)}`, { cause: error });
  } finally {
    remote.close();
  }
}

function folderToClear(setting: Settings): string | undefined {
  if (!setting(clear)) return undefined;
  if (wantsRemotes(setting))
    throw new UsageError("--clear writes to the node's own folder: run it there, without --from");
  if (setting(demoDevices) !== undefined) throw new UsageError("--clear does not go with --demo, which stores nothing");
  const folder = stateFolder(setting);
  if (folder === undefined) throw new UsageError("--clear needs the agent's state folder: name it with --state-dir");
  return folder;
}

function print(setting: Settings, health: Health, snapshot?: Snapshot): void {
  const demo = snapshot?.agent.demo ?? false;
  if (setting(json)) {
    printJson({ version: CHECK_VERSION, ...health, demo });
    return;
  }
  const lines = [
    headline(health, { devices: snapshot?.devices.length ?? 0, demo }),
    ...details(health, snapshot?.findings ?? []),
  ];
  if (health.verdict === "unknown" && snapshot?.sources.some(isAwaited)) {
    lines.push(wantsRemotes(setting) ? AGENT_STARTING : WAIT_LONGER);
  }
  process.stdout.write(`${lines.join("\n")}\n`);
}

export async function runCheck(setting: Settings): Promise<number> {
  const clearIn = folderToClear(setting);
  let snapshot: Snapshot;
  try {
    snapshot = await (wantsRemotes(setting)
      ? askAgent(setting)
      : readNode(setting, { deadline: setting(wait), clearIn }));
  } catch (error) {
    if (error instanceof UsageError) throw error;
    // What takes the verdict reads only standard output, so a failure is a verdict too.
    const reason = { kind: "unreadable", summary: messageOf(error) } as const;
    print(setting, { verdict: "unknown", action: "none", reasons: [reason], blindSpots: [] });
    throw error;
  }
  const health = healthOf(snapshot);
  if (clearIn !== undefined) process.stderr.write("The repair is noted, and the stored faults have ended.\n");
  // Clearing needs no access to the devices, so only a fault that is still there makes it fail.
  const status = clearIn !== undefined && health.verdict !== "drain" ? 0 : statusOf(health);
  // If the reader of the output has gone, the process ends at the write, and must still end with the verdict.
  process.exitCode = status;
  print(setting, health, snapshot);
  return status;
}
