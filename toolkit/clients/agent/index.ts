import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import type { Remote } from "./remote.ts";
import { from, fromFile, wantsRemotes } from "./settings.ts";

export { Follower, type FollowOptions } from "./follower.ts";
export type { Remote } from "./remote.ts";
export { from, remoteSettings, wantsRemotes } from "./settings.ts";

/** Each keeps a connection open, and a process may often have only 1024 files. */
const MAX_REMOTES = 500;

/** One for each address of `--from` and `--from-file`. One that is given twice counts once, or totals would double. */
export async function openRemotes(setting: Settings): Promise<Remote[]> {
  if (!wantsRemotes(setting)) return [];
  // Every command loads this file for its flags, so the modules that only a connection needs are loaded here.
  const { readAddressFile } = await import("./address-file.ts");
  const { connect, prefixOf } = await import("./client.ts");
  const { readCredentials } = await import("./credentials.ts");

  const given = [...setting(from), ...setting(fromFile).flatMap(readAddressFile)];
  const urls = new Map(given.map((url) => [url.origin + prefixOf(url), url]));
  if (urls.size > MAX_REMOTES) throw new UsageError(`--from accepts at most ${MAX_REMOTES} agents, not ${urls.size}`);
  const credentials = readCredentials(setting);
  return [...urls.values()].map((url) => connect(url, credentials));
}
