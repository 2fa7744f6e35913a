import type { Job } from "../../model/demo.ts";
import { pulse, scaled, steady, wave } from "./signal.ts";

/** Steps for 17 s, then a pause to evaluate and save. */
const steps = pulse(0.14, 1, 17, 21);

export const TRAINING: Job = {
  name: "train",
  namespace: "demo-research",
  ownerKind: "Job",
  worker: "python3",
  load: steps,
  lanes: { sm: 0.92, tensor: 0.66, fp16: 0.07, fp32: 0.16, fp64: 0.004, int: 0.09, dram: 0.48 },
  power: 1,
  memory: 0.83,
  pcieBytesPerSecond: 2.4e9,
  nvlinkBytesPerSecond: 58e9,
  series: [
    { name: "train_steps_total", kind: "counter", signal: scaled(steps, 2.5) },
    { name: 'train_samples_total{split="train"}', kind: "counter", signal: scaled(steps, 640) },
    { name: "train_loss", kind: "gauge", signal: wave(1.84, 0.11, 47) },
    { name: "train_loader_queue_batches", kind: "gauge", signal: pulse(16, 11, 17, 21) },
  ],
};

const SERVER = { namespace: "demo-serving", ownerKind: "Deployment", worker: "VLLM::Worker", memory: 0.9 };
const CHAT = { model: "demo/chat-32b", requestsPerSecond: 6, promptTokens: 1500 };

/** The period over which all servers' traffic rises and falls, in seconds. */
export const TRAFFIC_PERIOD = 53;

export const DECODE: Job = {
  ...SERVER,
  name: "decode",
  load: wave(0.93, 0.06, TRAFFIC_PERIOD),
  lanes: { sm: 0.71, tensor: 0.17, fp16: 0.04, fp32: 0.06, int: 0.05, dram: 0.92 },
  power: 0.68,
  pcieBytesPerSecond: 1.1e9,
  serving: {
    ...CHAT,
    engine: "vllm",
    role: "decode",
    outputTokens: 300,
    queue: 0.9,
    prefill: 0.05,
    tpot: 0.03,
    kvUsage: wave(0.975, 0.02, TRAFFIC_PERIOD),
    overflows: true,
  },
};

export const PREFILL: Job = {
  ...SERVER,
  name: "prefill",
  load: wave(0.66, 0.3, TRAFFIC_PERIOD),
  lanes: { sm: 0.95, tensor: 0.74, fp16: 0.05, fp32: 0.1, int: 0.06, dram: 0.36 },
  power: 0.9,
  pcieBytesPerSecond: 3.2e9,
  serving: {
    ...CHAT,
    engine: "vllm",
    role: "prefill",
    outputTokens: 1,
    queue: 0.04,
    prefill: 0.24,
    tpot: 0.02,
    kvUsage: wave(0.22, 0.16, TRAFFIC_PERIOD),
  },
};

const SMALL_MODEL = { role: "both", promptTokens: 420, outputTokens: 160, queue: 0.01, prefill: 0.07 } as const;

export const SUMMARY: Job = {
  ...SERVER,
  name: "summary",
  worker: "furiosa-llm",
  load: wave(0.7, 0.25, TRAFFIC_PERIOD),
  lanes: {},
  power: 0.85,
  pcieBytesPerSecond: 0.2e9,
  serving: {
    ...SMALL_MODEL,
    engine: "furiosa-llm",
    model: "demo/summary-8b",
    requestsPerSecond: 5,
    tpot: 0.018,
    kvUsage: wave(0.45, 0.22, TRAFFIC_PERIOD),
  },
};

export const VIDEO: Job = {
  name: "video",
  namespace: "demo-media",
  ownerKind: "DaemonSet",
  worker: "ffmpeg",
  load: wave(0.975, 0.02, 29),
  lanes: {
    sm: 0.27,
    tensor: 0.09,
    fp16: 0.05,
    fp32: 0.08,
    int: 0.04,
    dram: 0.22,
    nvdec: 1,
    nvenc: 0.44,
    nvjpg: 0.12,
    ofa: 0.06,
  },
  power: 0.7,
  memory: 0.38,
  pcieBytesPerSecond: 0.6e9,
  encoderSessions: 6,
};

export const EMBEDDING: Job = {
  ...SERVER,
  name: "embed",
  worker: "python3",
  load: wave(0.55, 0.4, 19),
  lanes: { sm: 0.85, tensor: 0.48, fp16: 0.06, fp32: 0.12, int: 0.05, dram: 0.4 },
  power: 0.85,
  memory: 0.46,
  pcieBytesPerSecond: 0.4e9,
};

export const SIMULATION: Job = {
  name: "simulate",
  namespace: "demo-research",
  ownerKind: "Job",
  worker: "solver",
  load: pulse(0.05, 1, 24, 33),
  lanes: { sm: 0.9, fp32: 0.11, fp64: 0.58, int: 0.14, dram: 0.61 },
  power: 0.8,
  memory: 0.71,
  pcieBytesPerSecond: 0.1e9,
};

export const NOTEBOOK: Job = {
  name: "notebook",
  namespace: "demo-research",
  ownerKind: "StatefulSet",
  load: steady(0),
  lanes: {},
  power: 0,
  memory: 0,
  pcieBytesPerSecond: 0,
};
