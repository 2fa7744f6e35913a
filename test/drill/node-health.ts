// The kernel log, the state folder and a network port. The log starts with a fatal XID, so the verdict must be `drain`
// from then on, whatever else goes wrong.
import { appendFileSync, renameSync, rmSync } from "node:fs";
import { uuidOf } from "../simulators/nvml/index.ts";
import { nodeFiles, xidText } from "../support/sick-node.ts";
import type { Truth } from "./truth.ts";

const FLOOD_LINES = 100_000;
const FAULTED_GPU = 0;

export function simulateNodeHealth(truth: Truth) {
  const node = nodeFiles();
  function logFatalXid() {
    truth.raiseXid(uuidOf(FAULTED_GPU), 48);
    node.say(xidText(FAULTED_GPU, 48));
  }
  logFatalXid();
  const setPortState = (state: string) => node.setPort("mlx5_0", { state });
  setPortState("4: ACTIVE");

  return {
    args: ["--kernel-log", node.log, "--state-dir", node.state, "--sys-root", node.sys],
    setPortState,
    flood: () => appendFileSync(node.log, `6,1,1,-;audit: comm="${xidText(1, 79)}"\n`.repeat(FLOOD_LINES)),
    rotate() {
      renameSync(node.log, `${node.log}.1`);
      logFatalXid();
    },
    cut: () => node.write("kmsg", ""),
    hideLog: (on: boolean) =>
      on ? renameSync(node.log, `${node.log}.away`) : renameSync(`${node.log}.away`, node.log),
    damageState: () => node.write("state/health.json", "{"),
    blockState(on: boolean) {
      rmSync(node.state, { recursive: true, force: true, maxRetries: 3 });
      if (on) node.write("state", "a file in the folder's place");
    },
  };
}
