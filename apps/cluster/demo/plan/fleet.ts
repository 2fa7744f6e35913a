// What the demo cluster consists of. One block of eight nodes is described here, and a larger cluster repeats it.
import type { WorkloadRole } from "../../picture/types/index.ts";

export const NAMESPACE = "llm-serving";
export const DEVICES_PER_NODE = 8;
export const GIB = 2 ** 30;

export interface Hardware {
  vendor: string;
  nodePrefix: string;
  devicePrefix: string;
  resource: string;
  model: string;
  memoryBytes: number;
  /** Power is that of a whole card, which may hold several devices. */
  devicesPerCard: number;
  idleWatts: number;
  limitWatts: number;
  engine: string;
  image: string;
}

export const GPU: Hardware = {
  vendor: "nvidia",
  nodePrefix: "gpu",
  devicePrefix: "gpu",
  resource: "nvidia.com/gpu",
  model: "Demo GPU 80GB",
  memoryBytes: 80 * GIB,
  devicesPerCard: 1,
  idleWatts: 70,
  limitWatts: 700,
  engine: "vllm",
  image: "registry.example/vllm-openai:v0.31.0",
};

const ATOM: Hardware = {
  vendor: "rebellions",
  nodePrefix: "atom",
  devicePrefix: "rbln",
  resource: "rebellions.ai/ATOM",
  model: "Demo NPU 16GB die",
  memoryBytes: 15.75 * GIB,
  devicesPerCard: 4,
  idleWatts: 45,
  limitWatts: 350,
  engine: "vllm",
  image: "registry.example/vllm-rbln:3.3",
};

const RNGD: Hardware = {
  vendor: "furiosa",
  nodePrefix: "rngd",
  devicePrefix: "npu",
  resource: "furiosa.ai/rngd",
  model: "Demo NPU 48GB",
  memoryBytes: 47.5 * GIB,
  devicesPerCard: 1,
  idleWatts: 38,
  limitWatts: 180,
  engine: "furiosa-llm",
  image: "registry.example/furiosa-llm:2026.2",
};

export const BLOCK_NODES: readonly Hardware[] = [GPU, GPU, GPU, GPU, GPU, GPU, ATOM, RNGD];

export interface ServerPlan {
  suffix: string;
  role: Extract<WorkloadRole, "model" | "prefill" | "decode">;
  hardware: Hardware;
  /** For each pod, the place of its node in the block. A server without pods is stopped. */
  nodes: readonly number[];
  devicesPerPod: number;
  /** With more than one pod in a group, it is a LeaderWorkerSet. */
  groupSize?: number;
  /** Of one pod, on average. */
  requestsPerSecond: number;
  tpotSeconds: number;
  /** What ails its second pod. */
  fault?: "throttled" | "crash-loop";
}

export interface StackPlan {
  name: string;
  model: string;
  /** Without a pool, its route leads to a Service. */
  pool?: "v1" | "v1alpha2";
  /** The part of its requests that a faulty route sends past the pool. */
  bypassShare?: number;
  servers: readonly ServerPlan[];
}

export const BLOCK_STACKS: readonly StackPlan[] = [
  {
    name: "llama-70b",
    model: "meta-llama/Llama-3.3-70B-Instruct",
    pool: "v1",
    servers: [
      {
        suffix: "-prefill",
        role: "prefill",
        hardware: GPU,
        nodes: [0, 0],
        devicesPerPod: 4,
        requestsPerSecond: 12,
        tpotSeconds: 0.02,
      },
      {
        suffix: "-decode",
        role: "decode",
        hardware: GPU,
        nodes: [1, 1, 2, 2],
        devicesPerPod: 4,
        requestsPerSecond: 6,
        tpotSeconds: 0.026,
        fault: "throttled",
      },
    ],
  },
  {
    name: "deepseek-r1",
    model: "deepseek-ai/DeepSeek-R1",
    pool: "v1",
    servers: [
      {
        suffix: "",
        role: "model",
        hardware: GPU,
        nodes: [3, 4],
        devicesPerPod: 8,
        groupSize: 2,
        requestsPerSecond: 9,
        tpotSeconds: 0.028,
      },
    ],
  },
  {
    name: "qwen3-8b",
    model: "Qwen/Qwen3-8B",
    pool: "v1alpha2",
    bypassShare: 0.3,
    servers: [
      {
        suffix: "-gpu",
        role: "model",
        hardware: GPU,
        nodes: [5, 5, 5],
        devicesPerPod: 1,
        requestsPerSecond: 11,
        tpotSeconds: 0.012,
      },
      {
        suffix: "-atom",
        role: "model",
        hardware: ATOM,
        nodes: [6, 6],
        devicesPerPod: 4,
        requestsPerSecond: 4,
        tpotSeconds: 0.022,
      },
    ],
  },
  {
    name: "exaone-32b",
    model: "LGAI-EXAONE/EXAONE-4.0-32B",
    servers: [
      {
        suffix: "",
        role: "model",
        hardware: RNGD,
        nodes: [7, 7, 7],
        devicesPerPod: 2,
        requestsPerSecond: 2.5,
        tpotSeconds: 0.027,
        fault: "crash-loop",
      },
    ],
  },
  {
    name: "mistral-7b",
    model: "mistralai/Mistral-7B-Instruct-v0.3",
    servers: [
      {
        suffix: "",
        role: "model",
        hardware: GPU,
        nodes: [],
        devicesPerPod: 1,
        requestsPerSecond: 0,
        tpotSeconds: 0.012,
      },
    ],
  },
];

/** The place in the block of the node that has to be drained. Its first two GPUs are at fault, and nothing runs on them. */
export const SICK_NODE = 5;
export const SICK_DEVICES = 2;
