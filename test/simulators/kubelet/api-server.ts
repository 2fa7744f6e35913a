// Just enough of an API server to list and watch pods, and to fail in ways that a real one cannot be made to.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export function apiPod(name: string, { metadata = {}, spec = {}, status = {} }: Record<string, object> = {}) {
  return {
    metadata: { name, namespace: "ml", uid: `uid-${name}`, ...metadata },
    spec: { nodeName: "node-1", containers: [{ name: "main" }], ...spec },
    status: { phase: "Running", ...status },
  };
}

export async function startApiServer(pods: object[] = []) {
  const watches = new Set<ServerResponse>();
  let version = 100;
  const server = createServer((request, response) => {
    const query = Object.fromEntries(new URL(request.url!, "http://api").searchParams);
    api.requests.push({ ...query, authorization: request.headers.authorization });
    if (api.refusal) return response.writeHead(api.refusal).end("{}");
    if (query.watch) {
      watches.add(response.on("close", () => watches.delete(response)));
      return response.flushHeaders();
    }
    const start = Number(query.continue ?? 0);
    const end = start + Number(query.limit);
    const metadata = { resourceVersion: `${version}`, continue: end < api.pods.length ? `${end}` : undefined };
    return response.end(JSON.stringify({ metadata, items: api.pods.slice(start, end) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const api = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** What a list gives; `send` does not change it. */
    pods,
    /** An HTTP status for every new request. */
    refusal: undefined as number | undefined,
    requests: [] as Record<string, string | undefined>[],
    watching: () => watches.size > 0,
    write(text: string) {
      for (const watch of watches) watch.write(text);
    },
    send(type: string, object: any) {
      const metadata = { ...object.metadata, resourceVersion: `${++version}` };
      api.write(`${JSON.stringify({ type, object: { ...object, metadata } })}\n`);
    },
    dropWatches() {
      for (const watch of watches) watch.destroy();
      watches.clear();
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
  return api;
}
