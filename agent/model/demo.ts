// What a vendor's demo is written in. Jobs and helpers to build one from are in agent/sources/demo.
import type { Device, PerLane } from "./device.ts";
import type { PlainSeries } from "./endpoint.ts";
import type { Role } from "./engine.ts";
import type { Pod } from "./pod.ts";

/**
 * A quantity over time, in seconds. Its integral has a closed form, so a counter agrees with its rate
 * however rarely it is sampled, and the demo needs no state.
 */
export interface Signal {
  at(seconds: number): number;
  total(seconds: number): number;
}

/** An inference server's traffic. Times are means, in seconds. */
export interface Serving {
  engine: "vllm" | "furiosa-llm";
  model: string;
  role: Role;
  requestsPerSecond: number;
  promptTokens: number;
  outputTokens: number;
  queue: number;
  prefill: number;
  tpot: number;
  kvUsage: Signal;
  /** Its cache is too small, so it preempts, and a block manager moves blocks to other tiers. */
  overflows?: boolean;
}

/** One kind of work, and what it does to each device that it runs on. */
export interface Job {
  name: string;
  namespace: string;
  ownerKind: string;
  /** The executable of its workers. None when it holds a device and runs nothing. */
  worker?: string;
  /** From 0 to 1. The figures below are those at 1. */
  load: Signal;
  lanes: PerLane;
  /** Of the way from idle power to the limit. */
  power: number;
  /** Of the device's memory. */
  memory: number;
  pcieBytesPerSecond: number;
  nvlinkBytesPerSecond?: number;
  encoderSessions?: number;
  serving?: Serving;
  series?: { name: string; kind: PlainSeries["kind"]; signal: Signal }[];
}

/** A pod that runs one job. */
export interface Tenant {
  job: Job;
  pod: Pod;
  /** In a range that is kept for documentation, so nothing answers there. */
  address: string;
  /** The process that listens, and the parent of the workers. */
  pid: number;
}

/** A tenant's place on one device. */
export interface Seat {
  tenant: Tenant;
  pid: number;
  partition?: string;
}

/** One device of the demo node, and who is on it. */
export interface DemoSlot {
  vendor: string;
  index: number;
  uuid: string;
  seats: Seat[];
}

/** A vendor's synthetic devices, which `--demo` shows. */
export interface VendorDemo {
  /** The start of each UUID. It contains "demo", so that nobody takes the device for a real one. */
  uuidPrefix: string;
  /** The Kubernetes resource that its pods are given, and the one for a part of a device where that differs. */
  resource: string;
  partitionResource?: string;
  /** The devices take these entries in turn. Two jobs in one entry get a partition each. */
  jobs: readonly (readonly Job[])[];
  /** In a mixed demo, a vendor of rarity 4 has one device in four when it stands beside a vendor of rarity 1. */
  rarity: number;
  /** The device `seconds` into the demo. `startedAt` is the agent's start, in Unix milliseconds. */
  deviceAt(slot: DemoSlot, seconds: number, startedAt: number): Device;
}
