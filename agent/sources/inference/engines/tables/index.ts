import { dynamo, kvbm } from "./dynamo.ts";
import { furiosaLlm } from "./furiosa.ts";
import { llamacpp } from "./llamacpp.ts";
import { lmcache, lmcacheServer } from "./lmcache.ts";
import { nim } from "./nim.ts";
import { ollama } from "./ollama.ts";
import { ray, sglangUnderRay, vllmUnderRay } from "./ray.ts";
import { sglang } from "./sglang.ts";
import type { EngineTable } from "./table.ts";
import { triton, trtllm, trtllmUnprefixed } from "./tensorrt.ts";
import { tgi } from "./tgi.ts";
import { vllm } from "./vllm.ts";

/** A new engine is one more table. */
export const ENGINE_TABLES: readonly EngineTable[] = [
  vllm,
  sglang,
  ray,
  vllmUnderRay,
  sglangUnderRay,
  dynamo,
  kvbm,
  trtllm,
  trtllmUnprefixed,
  triton,
  nim,
  tgi,
  llamacpp,
  ollama,
  lmcache,
  lmcacheServer,
  furiosaLlm,
];
