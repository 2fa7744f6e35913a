// V8's defaults suit a busy server. An agent wakes for a few milliseconds a second, and should stay small for months.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Agent } from "../agent/core/feed.ts";

/** Call this before the heavy modules load, which is when the young generation would grow. */
export function tuneForIdling(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--no-parallel-scavenge");
  // Optimizing code that runs once a second costs more than it ever saves. Really hot code is still optimized.
  const isV8From12 = Number.parseInt(process.versions.v8, 10) >= 12;
  setFlagsFromString(isV8From12 ? "--invocation-count-for-turbofan=100000" : "--interrupt-budget=5000000");
}

const CHECK_EVERY_MS = 5000;
const SLACK_BYTES = 6 * 1024 * 1024;
const SLACK_SHARE = 0.35;
/** A node with 8 GPUs and 8 engines keeps about 24 MB alive. */
const LARGE_NODE_BYTES = 32 * 1024 * 1024;

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
  return heap + buffers;
}

/** Collects once garbage passes a few megabytes. V8 alone lets 64 MB of dead buffers gather first. */
export function collectGarbageEarly(agent: Agent): void {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  let checkedAt = 0;
  let least = 0;
  agent.subscribe(({ at }) => {
    if (at - checkedAt < CHECK_EVERY_MS) return;
    checkedAt = at;
    const inUse = bytesInUse();
    least = Math.min(least, inUse);
    if (inUse < least + Math.max(SLACK_BYTES, SLACK_SHARE * least)) return;
    collect();
    least = bytesInUse();
    // One round of a large node overflows a small young generation, and its garbage would end in the old one.
    if (least > LARGE_NODE_BYTES) setFlagsFromString("--semi-space-growth-factor=2");
  });
}
