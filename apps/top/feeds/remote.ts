import { type Clock, maxAgeMs } from "../../../common/clock.ts";
import { messageOf } from "../../../common/errors.ts";
import type { Remote } from "../../../toolkit/clients/agent/index.ts";
import { Node } from "../data/node.ts";
import type { Feed } from "./feed.ts";

const RETRY_MS = 2000;
/** A large fleet is asked more slowly, so that reading the answers leaves time for keys. */
const MAX_REQUESTS_PER_SECOND = 100;

/** Running agents. Each is asked on a timer of its own, so one that hangs holds up no other. */
export function remoteFeed(remotes: readonly Remote[], windowMs: number, intervalMs: number, clock: Clock): Feed {
  let changed = (): void => {};
  let stopped = false;
  const leastStepMs = (1000 * remotes.length) / MAX_REQUESTS_PER_SECOND;
  const stepMs = Math.max(intervalMs, leastStepMs);

  const watchers = remotes.map((remote) => {
    const node = new Node(remote.name, windowMs);
    let newest = { at: Number.NaN, seen: 0 };
    let history: "unwanted" | "wanted" | "fetched" = "unwanted";
    let timer: NodeJS.Timeout | undefined;

    async function fetchHistory(): Promise<void> {
      if (history !== "wanted" || !node.snapshot) return;
      history = "fetched";
      // Without it the charts merely start from now.
      node.backfill(await remote.history().catch(() => []));
      changed();
    }

    async function read(): Promise<void> {
      try {
        const snapshot = await remote.snapshot();
        // Before its first round an agent lists nothing, which must not read as a node without devices.
        if (snapshot.sources.length + snapshot.devices.length === 0) throw new Error("it is still starting");
        if (snapshot.at === newest.at) {
          const frozen = clock.now() - newest.seen > maxAgeMs(snapshot.agent.intervalSeconds * 1000);
          if (frozen) throw new Error("it answers, but has stopped sampling");
          if (node.snapshot) return;
        } else newest = { at: snapshot.at, seen: clock.now() };
        node.add(snapshot, stepMs);
      } catch (error) {
        node.lose(`unreachable: ${messageOf(error)}`, clock.now() - newest.seen);
        if (history === "fetched") history = "wanted";
      }
      changed();
    }

    async function poll(): Promise<void> {
      await read();
      if (stopped) return;
      void fetchHistory();
      timer = setTimeout(poll, node.problem ? Math.max(RETRY_MS, leastStepMs) : stepMs);
    }

    function wantHistory(): Promise<void> {
      if (history === "unwanted") history = "wanted";
      return fetchHistory();
    }

    function stop(): void {
      clearTimeout(timer);
      remote.close();
    }
    return { node, read, poll, wantHistory, stop };
  });

  return {
    nodes: watchers.map(({ node }) => node),
    async start(listener) {
      changed = listener;
      for (const watcher of watchers) void watcher.poll();
      if (watchers.length === 1) void watchers[0]?.wantHistory();
    },
    async settle() {
      await Promise.all(watchers.map(({ read }) => read()));
      if (watchers.length === 1) await watchers[0]?.wantHistory();
    },
    opened: (node) => void watchers.find((watcher) => watcher.node === node)?.wantHistory(),
    async stop() {
      stopped = true;
      for (const watcher of watchers) watcher.stop();
    },
  };
}
