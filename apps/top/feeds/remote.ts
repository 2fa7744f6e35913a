import type { Clock } from "../../../common/clock.ts";
import { Follower, type Remote } from "../../../toolkit/clients/agent/index.ts";
import { Node } from "../data/node.ts";
import type { Feed } from "./feed.ts";

/** A large fleet is asked more slowly, so that reading the answers leaves time for keys. */
const MAX_REQUESTS_PER_SECOND = 100;

/** Running agents. Each is asked on a timer of its own, so one that hangs holds up no other. */
export function remoteFeed(remotes: readonly Remote[], windowMs: number, intervalMs: number, clock: Clock): Feed {
  let changed = (): void => {};
  const leastStepMs = (1000 * remotes.length) / MAX_REQUESTS_PER_SECOND;
  const stepMs = Math.max(intervalMs, leastStepMs);

  const watchers = remotes.map((remote) => {
    const node = new Node(remote.name, windowMs);
    // An agent's history is large, so it is fetched only for a node that somebody looks at, and again after a loss.
    let history: "unwanted" | "wanted" | "fetched" = "unwanted";

    async function fetchHistory(): Promise<void> {
      if (history !== "wanted" || !node.snapshot) return;
      history = "fetched";
      // A failure is not shown, because without the history the charts merely start from now.
      node.backfill(await remote.history().catch(() => []));
      changed();
    }

    function wantHistory(): Promise<void> {
      if (history === "unwanted") history = "wanted";
      return fetchHistory();
    }

    const follower = new Follower(remote, {
      clock,
      stepMs,
      leastRetryMs: leastStepMs,
      onSnapshot(snapshot) {
        node.add(snapshot, stepMs);
        changed();
        void fetchHistory();
      },
      onLost(cause, silentMs) {
        node.lose(`unreachable: ${cause}`, silentMs);
        if (history === "fetched") history = "wanted";
        changed();
      },
    });
    return { node, follower, wantHistory };
  });
  const onlyWatcher = watchers.length === 1 ? watchers[0] : undefined;

  return {
    nodes: watchers.map(({ node }) => node),
    async start(listener) {
      changed = listener;
      for (const { follower } of watchers) void follower.start();
      void onlyWatcher?.wantHistory();
    },
    async settle() {
      await Promise.all(watchers.map(({ follower }) => follower.readOnce()));
      await onlyWatcher?.wantHistory();
    },
    opened: (node) => void watchers.find((watcher) => watcher.node === node)?.wantHistory(),
    async stop() {
      for (const { follower } of watchers) follower.stop();
    },
  };
}
