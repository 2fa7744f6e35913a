import { basename } from "node:path";
import { interval } from "../../agent/model/settings.ts";
import { demoDevices } from "../../agent/sources/demo/index.ts";
import { systemClock } from "../../common/clock.ts";
import { codeOf, messageOf } from "../../common/errors.ts";
import { type Settings, UsageError } from "../../common/settings/setting.ts";
import { printable } from "../../common/text/printable.ts";
import { openRemotes, wantsRemotes } from "../../toolkit/clients/agent/index.ts";
import { lookOf } from "../../toolkit/terminal/theme.ts";
import type { Feed } from "./feeds/feed.ts";
import { liveFeed } from "./feeds/live.ts";
import { remoteFeed } from "./feeds/remote.ts";
import { Replay } from "./feeds/replay.ts";
import { showInteractively } from "./interactive.ts";
import { printFrames, printOnce } from "./plain.ts";
import { firstTab, once, replay, theme, timeWindow } from "./settings.ts";

async function openReplay(file: string, windowMs: number): Promise<Feed> {
  const { Recording } = await import("../../toolkit/clients/recording/reader.ts");
  try {
    return new Replay(new Recording(file), basename(file), windowMs, systemClock);
  } catch (error) {
    throw new Error(`cannot play ${file}: ${codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error)}`);
  }
}

async function openFeed(setting: Settings): Promise<Feed> {
  const file = setting(replay);
  const remote = wantsRemotes(setting);
  const windowMs = setting(timeWindow);
  const asked = [file !== undefined && "--replay", remote && "--from", setting(demoDevices) !== undefined && "--demo"];
  const given = asked.filter(Boolean);
  if (given.length > 1) throw new UsageError(`${given.join(" and ")} each choose what to show: give only one`);
  if (file !== undefined) return openReplay(file, windowMs);
  return remote
    ? remoteFeed(await openRemotes(setting), windowMs, setting(interval), systemClock)
    : liveFeed(setting, windowMs);
}

export async function runTop(setting: Settings): Promise<number> {
  const feed = await openFeed(setting);
  const tab = setting(firstTab);
  const look = lookOf(setting(theme), process.env);
  const isScreen = process.stdout.isTTY && process.env.TERM !== "dumb";
  if (!isScreen) look.depth = "none";
  try {
    if (setting(once)) return await printOnce(feed, tab, look);
    await (isScreen ? showInteractively(feed, tab, look) : printFrames(feed, tab, look, setting(interval)));
    return 0;
  } finally {
    const damage = feed.playback?.damage;
    if (damage) process.stderr.write(`accelens: ${printable(`${setting(replay)}: ${damage}`)}\n`);
    await feed.stop();
  }
}
