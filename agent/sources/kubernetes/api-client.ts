import { existsSync } from "node:fs";
import { get as httpGet, type IncomingMessage, type RequestOptions, STATUS_CODES } from "node:http";
import { get as httpsGet } from "node:https";
import { join } from "node:path";
import { readTextFile } from "../../../common/text-file.ts";

const NEWLINE = 10;
const KEEP_ALIVE_MS = 30_000;

export interface ApiServer {
  url: URL;
  /** The folder with `token` and `ca.crt`. */
  credentials: string;
}

/** An HTTP status from the API server, in a response or in a watch's ERROR event. */
export class ApiRefusal extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`answered ${status} ${STATUS_CODES[status] ?? ""}`.trim());
    this.status = status;
  }
}

/** Read for each request, because the kubelet rotates both files. */
function credentialsIn(folder: string): RequestOptions & { ca?: string } {
  const [token, ca] = ["token", "ca.crt"]
    .map((name) => join(folder, name))
    .map((file) => (existsSync(file) ? readTextFile(file).trim() : undefined));
  return { ca, headers: token ? { authorization: `Bearer ${token}` } : {} };
}

/** Starts a request for pods. It fails when the server is silent for `silenceMs`, before or within the body. */
export function requestPods(
  server: ApiServer,
  query: Record<string, string>,
  { signal, silenceMs }: { signal: AbortSignal; silenceMs: { headers: number; body: number } },
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const url = `${server.url.origin}${server.url.pathname.replace(/\/$/, "")}/api/v1/pods?${new URLSearchParams(query)}`;
    const options = { agent: false, signal, timeout: silenceMs.headers };
    // The token never travels in the clear: plain HTTP is for `kubectl proxy`, which adds its own.
    const request =
      server.url.protocol === "https:"
        ? httpsGet(url, { ...options, ...credentialsIn(server.credentials) })
        : httpGet(url, options);
    let body: IncomingMessage | undefined;
    request.on("timeout", () => (body ?? request).destroy(new Error("stopped answering")));
    request.on("error", reject);
    request.on("response", (response) => {
      if (response.statusCode !== 200) {
        request.destroy();
        reject(new ApiRefusal(response.statusCode ?? 0));
        return;
      }
      body = response;
      // A watch is quiet for minutes, so only TCP can tell soon that the server has gone.
      response.socket.setKeepAlive(true, KEEP_ALIVE_MS).setTimeout(silenceMs.body);
      resolve(response);
    });
  });
}

/** The parser's own message would quote the text, and pod objects can hold secrets. */
function parsed(chunks: readonly Buffer[]): unknown {
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Error("sent malformed JSON");
  }
}

function checkSize(bytes: number, maxMiB: number): void {
  if (bytes > maxMiB << 20) throw new Error(`sent an object larger than ${maxMiB} MiB`);
}

export async function readJson(body: AsyncIterable<Buffer>, maxMiB: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    checkSize(size, maxMiB);
    chunks.push(chunk);
  }
  return parsed(chunks);
}

/** One value for each whole line. A last line that was cut off is left out. */
export async function* readJsonLines(body: AsyncIterable<Buffer>, maxMiB: number): AsyncGenerator<unknown> {
  let line: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      line.push(chunk.subarray(start, end));
      size += end - start;
      checkSize(size, maxMiB);
      if (newline < 0) break;
      // A blank line holds at most a carriage return.
      if (size > 1) yield parsed(line);
      [line, size, start] = [[], 0, end + 1];
    }
  }
}
