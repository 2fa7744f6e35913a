import { parentPort } from "node:worker_threads";
import { compareSync } from "bcryptjs";

parentPort?.on("message", ([password, hash]: [string, string]) => parentPort?.postMessage(compareSync(password, hash)));
