import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { eventually, freePort, ROOT, scratch, start } from "./processes.ts";
import { tool } from "./tools.ts";

/** For `lacks(...LLAMA_TOOLS)`. */
export const LLAMA_TOOLS = ["llama-server", "python/bin/python"];

/** A test passes its model on to its scenarios in this variable, because making one takes seconds of CPU. */
let generated = process.env.TINY_MODEL_FILE;

export function tinyModel() {
  if (!generated) {
    generated = join(scratch(), "tiny.gguf");
    execFileSync(tool("python/bin/python"), [join(ROOT, "test/support/tiny-model.py"), generated]);
  }
  return generated;
}

/**
 * A real `llama-server` on loopback, with one thread and a generated model named `tiny`. Its context of 4096 tokens
 * is divided among the slots. Send `ignore_eos` for replies of an exact length.
 */
export async function startLlama({ port = 0, slots = 2, metrics = true, args = [] as string[] } = {}) {
  port ||= await freePort();
  const server = start(tool("llama-server"), [
    "--model",
    tinyModel(),
    "--alias",
    "tiny",
    "--host",
    "127.0.0.1",
    "--port",
    String(port),
    "--ctx-size",
    "4096",
    "--parallel",
    String(slots),
    "--threads",
    "1",
    ...(metrics ? ["--metrics"] : []),
    ...args,
  ]);
  const url = `http://127.0.0.1:${port}`;
  await eventually(async () => {
    const ready = await fetch(`${url}/health`).then(
      (response) => response.ok,
      () => false,
    );
    if (!ready) throw new Error(`llama-server is not ready: ${server.output.stderr.slice(-2000)}`);
  });
  return { ...server, port, url, address: `127.0.0.1:${port}`, model: "tiny" };
}
