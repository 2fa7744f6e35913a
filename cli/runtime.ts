// V8's defaults suit a busy server. An agent wakes for a few milliseconds a second, and should stay small for months.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Agent } from "../agent/model/agent.ts";
import { trimAllocator } from "../native-bindings/process.ts";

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
const KEPT_BY_ALLOCATOR_BYTES = 10 * 1024 * 1024;

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
  return heap + buffers;
}

/** Collects once garbage passes a few megabytes. V8 alone lets 64 MB of dead buffers gather first. */
function earlyCollector(): () => void {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  let least = 0;
  return () => {
    const inUse = bytesInUse();
    least = Math.min(least, inUse);
    if (inUse < least + Math.max(SLACK_BYTES, SLACK_SHARE * least)) return;
    collect();
    least = bytesInUse();
    // One round of a large node overflows a small young generation, and its garbage would end in the old one.
    setFlagsFromString(`--semi-space-growth-factor=${least > LARGE_NODE_BYTES ? 2 : 1}`);
  };
}

function bytesOutsideV8(): number {
  const { total_physical_size: heap, external_memory: buffers } = getHeapStatistics();
  return process.memoryUsage.rss() - heap - buffers;
}

/** glibc keeps what a flood of large answers once took. A node that never sees one does not load koffi for this. */
function allocatorTrimmer(): () => void {
  let least = Number.POSITIVE_INFINITY;
  return () => {
    try {
      const outside = bytesOutsideV8();
      least = Math.min(least, outside);
      if (outside < least + KEPT_BY_ALLOCATOR_BYTES) return;
      trimAllocator();
      least = bytesOutsideV8();
    } catch {
      // Out of descriptors, or no glibc: the memory stays where it is.
    }
  };
}

export function keepMemorySmall(agent: Agent): void {
  const steps = [allocatorTrimmer(), earlyCollector()];
  let checkedAt = 0;
  agent.subscribe(({ at }) => {
    if (at - checkedAt < CHECK_EVERY_MS) return;
    checkedAt = at;
    for (const step of steps) step();
  });
}
