import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { certificate } from "../../support/certificates.ts";
import { freePort, scratch, start } from "../../support/processes.ts";

export { vllmBody } from "./body.mjs";
export { FAULTS, serveEngine } from "./server.mjs";

const LAUNCHER = fileURLToPath(new URL("vllm", import.meta.url));
const SIDECAR = fileURLToPath(new URL("pd-sidecar", import.meta.url));

/** llm-d's sidecar on port 8000, in front of an engine on port 8200. `wrapper` puts it in the pod's namespace. */
export async function startSidecar(wrapper: string[], tls: boolean) {
  const flags = ["--port=8000", "--vllm-port=8200", ...(tls ? [] : ["--secure-proxy=false"])];
  const [command, ...rest] = [...wrapper, process.execPath, SIDECAR, ...flags];
  const env = { ...process.env, CERTIFICATE: tls ? JSON.stringify(certificate(scratch(), "sidecar")) : undefined };
  const sidecar = start(command, rest, { env });
  await once(sidecar.child.stdout!, "data");
  return sidecar;
}

/**
 * A process that discovery takes for `vllm serve`, with `workers` children. `args` are added to its command line,
 * `wrapper` (such as `nsenter …`) goes before it, and the other settings are those of `serveEngine`.
 */
export async function startEngine({ port = 0, workers = 0, args = [], wrapper = [], ...settings }: any = {}) {
  port ||= await freePort();
  const [command, ...rest] = [...wrapper, process.execPath, LAUNCHER, "serve", "model", "--port", `${port}`, ...args];
  const engine = start(command, rest, {
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    env: { ...process.env, SIMULATED_ENGINE: JSON.stringify({ port, workers, ...settings }) },
  });

  const waiting = new Map<number, (result: any) => void>();
  engine.child.on("message", ({ id, result }: any) => waiting.get(id)?.(result));
  const answer = (id: number): Promise<any> =>
    Promise.race([
      new Promise((resolve) => waiting.set(id, resolve)),
      engine.exited.then(({ stderr }) => Promise.reject(new Error(`the engine stand-in ended: ${stderr}`))),
    ]);
  const call = (method: string, argument?: object) => {
    engine.child.send({ id: waiting.size, method, argument });
    return answer(waiting.size);
  };

  const started: { address: string; workers: number[] } = await answer(0);
  return {
    ...engine,
    ...started,
    port: port as number,
    url: `http://${started.address}`,
    set: (changes: object) => call("set", changes),
    restart: () => call("restart"),
    seen: () => call("seen"),
  };
}
