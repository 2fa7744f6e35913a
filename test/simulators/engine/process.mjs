// The stand-in process: `vllm serve MODEL --port N`, driven by `startEngine` over its IPC channel.
import { spawn } from "node:child_process";
import { serveEngine } from "./server.mjs";

const { workers, ...settings } = JSON.parse(process.env.SIMULATED_ENGINE);
const engine = await serveEngine(settings);
// Each worker waits on a pipe, and so ends with this process.
const children = Array.from({ length: workers }, (_, rank) =>
  spawn("sh", ["-c", "read line"], { argv0: `VLLM::Worker_TP${rank}`, stdio: ["pipe", "ignore", "ignore"] }),
);

process.on("message", ({ id, method, argument }) => process.send({ id, result: engine[method](argument) }));
process.on("disconnect", () => process.exit());
process.send({ id: 0, result: { address: engine.address, workers: children.map((child) => child.pid) } });
