import type { DrainAction } from "./health.ts";

/** The lines of the kernel log that report the same thing of the same device. */
export interface LoggedError {
  /** The same for the same address, kind, code, severity and recovery action. */
  key: string;
  kind: "xid" | "sxid";
  code: number;
  address: string;
  /** From the line that the driver prints before a GPU's first XID. */
  uuid?: string;
  /** Whether the line calls itself fatal. SXids and the XIDs of NVLink 5 say so; others do not. */
  fatal?: boolean;
  /** For XID 154: the driver's numbers for the recovery action before and after the change. */
  recovery?: { from: number; to: number };
  /** The process that the latest line names. */
  pid?: number;
  processName?: string;
  /** How many such lines this agent has read that no earlier agent had. */
  count: number;
  /** Rises with every line, so that it tells which errors are new and in which order they came. */
  order: number;
  /** When the latest line was logged, in Unix milliseconds, or else when it was read. */
  time: number;
}

export interface KernelLogFacts {
  /** In the order of their latest lines. */
  errors: LoggedError[];
  /** Names the last line that was counted, so that the next agent can go on from there. */
  bookmark?: string;
}

/** What is kept of one XID or SXid of one device. */
export interface ErrorRecord {
  kind: "xid" | "sxid";
  code: number;
  /** The device's PCI address, or its UUID where the driver gives no address. */
  place: string;
  uuid?: string;
  /** For an SXid, whose fatal and other lines are counted apart. */
  fatal?: boolean;
  count: number;
  /** Unix milliseconds. */
  lastSeen: number;
  /** Whose work it last hit, in words. */
  victim?: string;
  /** Present from a fault that calls for a drain until that fault has ended. */
  action?: DrainAction;
  since?: number;
}

export interface KnownDevice {
  vendor: string;
  device: string;
  uuid: string;
  place: string;
  /** The most NVLinks that were up at once. */
  mostLinksUp?: number;
  /** The driver's count of failed NVLink recoveries when it was first read. Only growth is a fault. */
  failedRecoveries?: number;
  /** What the driver has asked for, and has not yet withdrawn. */
  recovery?: DrainAction;
}

export interface KnownPort {
  /** `mlx5_0/1`. */
  name: string;
  address?: string;
}

export const NODE_STATE_VERSION = 1;

/** What the agent must not forget when it restarts. A reboot ends all but the bookmark and the counts of devices. */
export interface NodeState {
  version: typeof NODE_STATE_VERSION;
  bootId?: string;
  /** The id of the last `check --clear` that has taken effect. */
  clearId?: string;
  bookmark?: string;
  /** By vendor, the most devices that the node has had. A card that is dead at boot is missed only through this. */
  mostDevices: Record<string, number>;
  errors: ErrorRecord[];
  devices: KnownDevice[];
  /** The ports that have been active. */
  ports: KnownPort[];
}

export interface StateFacts {
  /** What the folder held when the agent started. */
  stored?: NodeState;
  bootId?: string;
  /** The id of the latest `check --clear`. */
  clearId?: string;
}
