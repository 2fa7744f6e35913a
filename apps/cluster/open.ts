import type { Settings } from "../../common/settings/setting.ts";
import { openLiveFeed } from "./feed/live.ts";
import type { ClusterFeed } from "./picture/feed.ts";

/** The cluster that the flags name. The caller stops the feed. */
export async function openFeed(setting: Settings): Promise<ClusterFeed> {
  return openLiveFeed(setting);
}
