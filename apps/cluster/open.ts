import type { Settings } from "../../common/settings/setting.ts";
import type { ClusterFeed } from "./picture/feed.ts";
import { demo } from "./settings/index.ts";

/** The cluster that the flags name. The caller stops the feed. */
export async function openFeed(setting: Settings): Promise<ClusterFeed> {
  if (setting(demo)) {
    const { demoFeed } = await import("./demo/index.ts");
    return demoFeed();
  }
  const { openLiveFeed } = await import("./feed/live.ts");
  return openLiveFeed(setting);
}
