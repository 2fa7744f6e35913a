// How the real driver reports an XID. The forms of its lines are those of NVIDIA's open kernel modules, 570 and later.
import { appendFileSync, writeFileSync } from "node:fs";
import type { SimulatedGpu } from "./models.ts";

export interface XidOwner {
  pid: number;
  name: string;
}

const RECOVERY_ACTIONS = ["None", "GPU Reset Required", "Node Reboot Required", "Drain P2P", "Drain and Reset"];
const RESET = 1;
const REBOOT = 2;
const OFF_THE_BUS = 79;
/** The driver raises these when it can no longer talk to the GPU, and they seldom reach an event set. */
const WITHOUT_EVENT = [OFF_THE_BUS, 119, 120, 154];
const NEED_A_RESET = [48, 62, 64, 95, 109, 119, 120, 140, 143];

export function xidManner(xid: number): { isEvent: boolean; change: SimulatedGpu } {
  const isEvent = !WITHOUT_EVENT.includes(xid);
  if (xid === OFF_THE_BUS) return { isEvent, change: { fault: "lost", recoveryAction: REBOOT } };
  return { isEvent, change: NEED_A_RESET.includes(xid) ? { recoveryAction: RESET } : {} };
}

/** Returns the function that logs an XID, and a change of the recovery action that comes with it. */
export function kernelLogWriter(file: string | undefined) {
  if (file) writeFileSync(file, "", { flag: "a" });
  const introduced = new Set<string | undefined>();
  let sequence = 1000;
  function log(text: string) {
    if (file) appendFileSync(file, `4,${sequence++},${process.hrtime.bigint() / 1000n},-;NVRM: ${text}\n`);
  }

  return (gpu: SimulatedGpu, xid: number, owner?: XidOwner, newAction?: number) => {
    // The kernel writes a domain of four digits, in lower case, and no function.
    const address = gpu.busId!.toLowerCase().slice(4, -2);
    if (!introduced.has(gpu.uuid)) log(`GPU at PCI:${address}: ${gpu.uuid}`);
    introduced.add(gpu.uuid);
    const blamed = owner ? `pid=${owner.pid}, name=${owner.name}, ` : "";
    const text = xid === OFF_THE_BUS ? "GPU has fallen off the bus." : "Simulated fault";
    log(`Xid (PCI:${address}): ${xid}, ${blamed}${text}`);
    if (xid === OFF_THE_BUS) log(`GPU ${address}.0: ${text}`);
    const oldAction = gpu.recoveryAction ?? 0;
    if (newAction === undefined || newAction === oldAction) return;
    const [from, to] = [oldAction, newAction].map((action) => `0x${action} (${RECOVERY_ACTIONS[action]})`);
    log(`Xid (PCI:${address}): 154, GPU recovery action changed from ${from} to ${to}`);
  };
}
