// What the verdict's sources add to a quiet node, what a flood of the kernel log costs, and how soon `check` answers.
import { setTimeout as sleep } from "node:timers/promises";
import { REALISTIC, simulateNvml } from "../simulators/nvml/index.ts";
import { run as runCommand, serve } from "../support/command.ts";
import { cpuSeconds, privateMegabytes } from "../support/cost.ts";
import { eventually } from "../support/processes.ts";
import { addressOf, nodeFiles, xidText } from "../support/sick-node.ts";
import { STAGE_SECONDS } from "./harness.ts";

const GPUS = 8;
const OTHER_FUNCTIONS = 250;
const PORTS = 9;
const FLOOD = { linesPerSecond: 100_000, seconds: 5 };
const COUNTERS =
  "port_rcv_data port_xmit_data port_xmit_wait link_downed link_error_recovery symbol_error local_link_integrity_errors excessive_buffer_overrun_errors port_rcv_errors port_xmit_discards";
const HARDWARE_COUNTERS = "out_of_buffer packet_seq_err local_ack_timeout_err rnr_nak_retry_err";

function quietNode(ports: number) {
  const node = nodeFiles();
  for (let gpu = 0; gpu < GPUS; gpu++) node.plug(addressOf(gpu));
  for (let bus = 0; bus < OTHER_FUNCTIONS; bus++) {
    node.plug(`0001:${bus.toString(16).padStart(2, "0")}:00.0`, { vendor: "0x8086" });
  }
  const zeros = (folder: string, names: string) => names.split(" ").map((name) => [`${folder}/${name}`, 0]);
  const counters = Object.fromEntries([...zeros("counters", COUNTERS), ...zeros("hw_counters", HARDWARE_COUNTERS)]);
  for (let port = 0; port < ports; port++) {
    node.setPort(`mlx5_${port}`, { state: "4: ACTIVE", phys_state: "5: LinkUp", rate: "400 Gb/sec", ...counters });
  }
  return node;
}

export async function run(): Promise<void> {
  const driver = simulateNvml(Array(GPUS).fill("h100"));
  const [node, withPorts] = [quietNode(0), quietNode(PORTS)];
  const argsOf = ({ sys, state, log }: typeof node) => ["--sys-root", sys, "--state-dir", state, "--kernel-log", log];
  const setups = {
    "without these sources": ["--no-kernel-log"],
    "kernel log, bus and state": argsOf(node),
    [`and ${PORTS} RDMA ports`]: argsOf(withPorts),
  };
  const agents = await Promise.all(Object.values(setups).map((args) => serve([...driver.args, ...args])));
  await sleep(15_000);
  const before = agents.map(({ pid }) => cpuSeconds(pid));
  await sleep(STAGE_SECONDS * 1000);
  for (const [index, name] of Object.keys(setups).entries()) {
    const { pid } = agents[index];
    const percent = (100 * (cpuSeconds(pid) - before[index])) / STAGE_SECONDS;
    console.log(`${name}: ${percent.toFixed(3)}% of a core, ${privateMegabytes(pid).toFixed(1)} MB private`);
  }

  const flooded = agents[1];
  const cpuBefore = cpuSeconds(flooded.pid);
  const tenth = Array(FLOOD.linesPerSecond / 10).fill(xidText(0, 13, "pid=7, name=python, Graphics Exception"));
  for (let step = 0; step < FLOOD.seconds * 10; step++) {
    node.say(...tenth);
    await sleep(100);
  }
  node.say(xidText(1, 79));
  const { devices } = await eventually(async () => {
    const snapshot = await flooded.snapshot();
    if (snapshot.health?.verdict !== "drain") throw new Error("the fatal XID after the flood was not found");
    return snapshot;
  });
  console.log(
    `a flood of ${FLOOD.linesPerSecond * FLOOD.seconds} XID lines: ${devices[0].counters.xidErrors?.[13]} counted, ` +
      `${(cpuSeconds(flooded.pid) - cpuBefore).toFixed(1)} s of CPU, ${privateMegabytes(flooded.pid).toFixed(1)} MB private`,
  );
  await Promise.all(agents.map((agent) => agent.stop()));

  driver.setDriver(REALISTIC);
  for (const state of ["well", "hung"]) {
    if (state === "hung") driver.setDriver({ fault: "hang" });
    const began = performance.now();
    const { code } = await runCommand(["check", ...driver.args, ...argsOf(withPorts)]);
    console.log(`check with a driver that is ${state}: exit ${code} after ${Math.round(performance.now() - began)} ms`);
  }
}
