import { dynamo, kvbm } from "./dynamo.ts";
import { furiosaLlm } from "./furiosa.ts";
import { llamacpp } from "./llamacpp.ts";
import { lmcache } from "./lmcache.ts";
import { sglang } from "./sglang.ts";
import type { EngineTable } from "./table.ts";
import { triton, trtllm } from "./tensorrt.ts";
import { tgi } from "./tgi.ts";
import { vllm } from "./vllm.ts";

/** A new engine is one more table. */
export const ENGINE_TABLES: readonly EngineTable[] = [
  vllm,
  sglang,
  dynamo,
  kvbm,
  trtllm,
  triton,
  tgi,
  llamacpp,
  lmcache,
  furiosaLlm,
];
