// V8's defaults suit a busy server. An agent wakes for a few milliseconds a second, and should stay small for months.
// Each figure below is what the main process costs without that measure, with 8 simulated GPUs on Node 20.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Agent } from "../../agent/model/agent.ts";
import { trimAllocator } from "../../native-bindings/process.ts";

/** Call this before the heavy modules load, which is when the young generation would grow. */
export function tuneForIdling(): void {
  // The young generation keeps its first size. Left to grow, it adds 9 MB to the peak of a node with 8 engines.
  setFlagsFromString("--semi-space-growth-factor=1");
  // So small a young generation is collected sooner than helper threads are woken for it.
  setFlagsFromString("--no-parallel-scavenge");
  // Only really hot code is optimized. Optimizing what runs once a second takes 6 MB, and more CPU than it saves.
  const isV8From12 = Number.parseInt(process.versions.v8, 10) >= 12;
  setFlagsFromString(isV8From12 ? "--invocation-count-for-turbofan=100000" : "--interrupt-budget=5000000");
}

const CHECK_EVERY_MS = 5000;
/** Garbage may grow to the larger of these two: a number of bytes, and a share of what is alive. */
const SLACK_BYTES = 6 * 1024 * 1024;
const SLACK_SHARE = 0.35;
/** A node with 8 GPUs and 8 engines keeps about 24 MB alive. */
const LARGE_NODE_BYTES = 32 * 1024 * 1024;
/** Large answers make garbage so fast that it is not left for the next check once it has grown by this much. */
const SURGE_BYTES = 48 * 1024 * 1024;
const KEPT_BY_ALLOCATOR_BYTES = 10 * 1024 * 1024;

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
  return heap + buffers;
}

/**
 * Collects once garbage passes a few megabytes, where V8 alone lets 64 MB of dead buffers gather first. Without this,
 * a node with 8 engines is 11 MB larger after four minutes.
 */
function earlyCollector(): () => void {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  let leastInUse = 0;
  return () => {
    const inUse = bytesInUse();
    leastInUse = Math.min(leastInUse, inUse);
    if (inUse < leastInUse + Math.max(SLACK_BYTES, SLACK_SHARE * leastInUse)) return;
    collect();
    leastInUse = bytesInUse();
    // One round of a large node overflows a small young generation, and its garbage would end in the old one.
    setFlagsFromString(`--semi-space-growth-factor=${leastInUse > LARGE_NODE_BYTES ? 2 : 1}`);
  };
}

function bytesOutsideV8(): number {
  const { total_physical_size: heap, external_memory: buffers } = getHeapStatistics();
  return process.memoryUsage.rss() - heap - buffers;
}

/**
 * glibc keeps the memory that large answers once took: without this, 36 MB more stay resident after four endpoints
 * have sent 8 MB each for a minute. A node that never sees such answers does not load koffi for it.
 */
function allocatorTrimmer(): () => void {
  let leastOutside = Number.POSITIVE_INFINITY;
  return () => {
    try {
      const outside = bytesOutsideV8();
      leastOutside = Math.min(leastOutside, outside);
      if (outside < leastOutside + KEPT_BY_ALLOCATOR_BYTES) return;
      trimAllocator();
      leastOutside = bytesOutsideV8();
    } catch {
      // When descriptors have run out, or the C library is not glibc, the memory simply stays where it is.
    }
  };
}

export function keepMemorySmall(agent: Agent): void {
  const steps = [allocatorTrimmer(), earlyCollector()];
  let checkedAt = 0;
  let inUseAfterCheck = 0;
  agent.subscribe(({ at }) => {
    if (at - checkedAt < CHECK_EVERY_MS && bytesInUse() < inUseAfterCheck + SURGE_BYTES) return;
    checkedAt = at;
    for (const step of steps) step();
    inUseAfterCheck = bytesInUse();
  });
}
