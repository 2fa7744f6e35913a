import type { Device, Partition } from "../../model/device.ts";

const FOUR_SLICE_MODELS = /\b(?:A30|RTX PRO)\b/;

/** The 3 of the profile `3g.40gb`. */
function slicesOf({ profile }: Partition): number | undefined {
  return Number(/(\d+)g\./.exec(profile ?? "")?.[1]) || undefined;
}

/** A MIG instance's part of its GPU's compute slices, of which most models have seven. */
export function migSize(gpu: Device, instance: Partition): number | undefined {
  const slices = slicesOf(instance);
  if (slices === undefined) return undefined;
  const configured = (gpu.partitions ?? []).reduce((sum, one) => sum + (slicesOf(one) ?? 0), 0);
  return slices / Math.max(configured, FOUR_SLICE_MODELS.test(gpu.model ?? "") ? 4 : 7);
}
