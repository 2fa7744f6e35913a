import { messageOf } from "../../../common/errors.ts";
import type { ClusterFeed } from "../picture/feed.ts";
import type { ObjectId } from "../picture/types/index.ts";

const REFRESH_MS = 2000;

/** One object's YAML, read again while somebody looks at it. After a failure the last text stays, with its age. */
export class LiveYaml {
  readonly object: ObjectId;
  text: string | undefined;
  lines: readonly string[] = [];
  readAt: number | undefined;
  problem: string | undefined;
  private readonly feed: ClusterFeed;
  private askedAt: number | undefined;
  private isAsking = false;

  constructor(feed: ClusterFeed, object: ObjectId) {
    this.feed = feed;
    this.object = object;
  }

  /** Each frame calls this, and it asks only when that is due. A paused view gets the first answer and no other. */
  async refresh(now: number, paused: boolean, changed: () => void): Promise<void> {
    if (this.isAsking || (this.askedAt !== undefined && (paused || now - this.askedAt < REFRESH_MS))) return;
    this.isAsking = true;
    this.askedAt = now;
    try {
      this.text = await this.feed.yamlOf(this.object);
      this.lines = this.text.trimEnd().split("\n");
      this.readAt = now;
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.isAsking = false;
    changed();
  }
}
