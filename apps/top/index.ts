import { basename } from "node:path";
import { interval, procRoot } from "../../agent/model/settings.ts";
import { demoDevices } from "../../agent/sources/demo/index.ts";
import { systemClock } from "../../common/clock.ts";
import { codeOf, messageOf } from "../../common/errors.ts";
import { type Settings, UsageError } from "../../common/settings/setting.ts";
import { printable } from "../../common/text/printable.ts";
import { auditLog } from "../../toolkit/actions/audit-log.ts";
import { openRemotes, type Remote, wantsRemotes } from "../../toolkit/clients/agent/index.ts";
import { showView } from "../../toolkit/terminal/app/index.ts";
import { once } from "../../toolkit/terminal/settings.ts";
import type { Feed } from "./feeds/feed.ts";
import { liveFeed } from "./feeds/live.ts";
import { LocalProcesses } from "./feeds/local-processes.ts";
import { remoteFeed } from "./feeds/remote.ts";
import { Replay } from "./feeds/replay.ts";
import { auditFile, firstTab, readOnly, replay, timeWindow } from "./settings.ts";
import { TopView } from "./view.ts";

async function openReplay(file: string, windowMs: number): Promise<Feed> {
  const { Recording } = await import("../../toolkit/clients/recording/reader.ts");
  try {
    return new Replay(new Recording(file), basename(file), windowMs, systemClock);
  } catch (error) {
    throw new Error(`cannot play ${file}: ${codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error)}`);
  }
}

/** The demo's PIDs are made up, and must never be taken for processes of this machine. */
function localProcesses(setting: Settings): LocalProcesses | undefined {
  if (setting(demoDevices) !== undefined) return undefined;
  const file = setting(auditFile);
  return new LocalProcesses({
    procRoot: setting(procRoot),
    readOnly: setting(readOnly),
    audit: file === undefined ? undefined : auditLog(file, systemClock),
  });
}

async function openFeed(setting: Settings): Promise<Feed> {
  const file = setting(replay);
  const remote = wantsRemotes(setting);
  const windowMs = setting(timeWindow);
  const given: string[] = [];
  if (file !== undefined) given.push("--replay");
  if (remote) given.push("--from");
  if (setting(demoDevices) !== undefined) given.push("--demo");
  if (given.length > 1) throw new UsageError(`${given.join(" and ")} each choose what to show: give only one`);
  if (file !== undefined) return openReplay(file, windowMs);
  return remote
    ? remoteFeed(await openRemotes(setting), windowMs, setting(interval), systemClock)
    : liveFeed(setting, windowMs, localProcesses(setting));
}

/** Says why nodes could not be read, and returns the exit status, which is 1 when none could. */
function reportUnread({ nodes }: Feed): number {
  for (const { address, problem } of nodes) {
    if (problem) process.stderr.write(`accelens: ${printable(`${address}: ${problem}`)}\n`);
  }
  return nodes.some((node) => node.snapshot) ? 0 : 1;
}

export async function runTop(setting: Settings): Promise<number> {
  const feed = await openFeed(setting);
  // Nodes answer at different moments, and a pipe should get one frame for each round of answers.
  const leastPrintGapMs = feed.nodes.length > 1 ? setting(interval) : 0;
  try {
    await showView(new TopView(feed, setting(firstTab)), feed, setting, leastPrintGapMs);
    return setting(once) ? reportUnread(feed) : 0;
  } finally {
    const damage = feed.playback?.damage;
    if (damage) process.stderr.write(`accelens: ${printable(`${setting(replay)}: ${damage}`)}\n`);
    await feed.stop();
  }
}

const EMBEDDED_WINDOW_MS = 60_000;
const EMBEDDED_STEP_MS = 1000;

/** `top` for one agent, to be shown inside another app. That app starts the feed, and stopping it closes the remote. */
export function topOf(remote: Remote): { view: TopView; feed: Feed } {
  const feed = remoteFeed([remote], EMBEDDED_WINDOW_MS, EMBEDDED_STEP_MS, systemClock);
  return { view: new TopView(feed, "all"), feed };
}
