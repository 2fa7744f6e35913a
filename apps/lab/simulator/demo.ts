import type { EngineSpec } from "./engine.ts";
import type { Deployment } from "./world.ts";

const ENGINE = {
  passMs: 16,
  sequenceMs: 0.12,
  prefillMs: 0.11,
  jitter: 0.06,
  slots: 128,
  kvTokens: 12_288,
  hostTokens: 0,
};
const engine = (role: EngineSpec["role"], changes: Partial<EngineSpec> = {}): EngineSpec => ({
  ...ENGINE,
  role,
  ...changes,
});

/** One engine that does both jobs, beside a pair that splits them. The KV caches are small, so that they fill. */
export const DEMO: Deployment = {
  engines: {
    baseline: engine("both"),
    prefill: engine("prefill", { passMs: 0, sequenceMs: 0, hostTokens: 65_536 }),
    decode: engine("decode"),
  },
  targets: {
    baseline: { engine: "baseline" },
    disaggregated: { engine: "decode", prefill: "prefill", sidecarMs: 6, transferMs: 0.012 },
    "decode-direct": { engine: "decode" },
  },
};
