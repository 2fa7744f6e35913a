import { existsSync } from "node:fs";
import { STATUS_CODES } from "node:http";
import { join } from "node:path";
import { HttpClient } from "../../../common/http/client.ts";
import { HttpFailure } from "../../../common/http/failure.ts";
import type { HttpResponse } from "../../../common/http/response.ts";
import { readTextFile } from "../../../common/text-file.ts";

const NEWLINE = 10;
const MIB = 1024 * 1024;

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
function credentialsIn(folder: string): { token?: string; ca?: string } {
  const [token, ca] = ["token", "ca.crt"]
    .map((name) => join(folder, name))
    .map((file) => (existsSync(file) ? readTextFile(file).trim() : undefined));
  return { token, ca };
}

/** Starts a request for pods. It fails when the server is silent for `silenceMs`, before or within the body. */
export async function requestPods(
  server: ApiServer,
  query: Record<string, string>,
  limits: { signal: AbortSignal; silenceMs: { headers: number; body: number } },
): Promise<HttpResponse> {
  const { origin, pathname, protocol } = server.url;
  const url = new URL(`${origin}${pathname.replace(/\/$/, "")}/api/v1/pods?${new URLSearchParams(query)}`);
  // The token never travels in the clear: plain HTTP is for `kubectl proxy`, which adds its own.
  const { token, ca } = protocol === "https:" ? credentialsIn(server.credentials) : {};
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await new HttpClient({ tls: { ca }, reuse: "never" }).request(url, { ...limits, headers });
  if (response.status === 200) return response;
  response.discard();
  throw new ApiRefusal(response.status);
}

/** The parser's own message would quote the text, and pod objects can hold secrets. */
function parsed(chunks: readonly Buffer[]): unknown {
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Error("sent malformed JSON");
  }
}

function tooLarge(maxMiB: number): Error {
  return new Error(`sent an object larger than ${maxMiB} MiB`);
}

export async function readJson(response: HttpResponse, maxMiB: number): Promise<unknown> {
  try {
    return parsed([await response.bytes(maxMiB * MIB)]);
  } catch (error) {
    throw error instanceof HttpFailure && error.kind === "too-large" ? tooLarge(maxMiB) : error;
  }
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
      if (size > maxMiB * MIB) throw tooLarge(maxMiB);
      if (newline < 0) break;
      // A blank line holds at most a carriage return.
      if (size > 1) yield parsed(line);
      line = [];
      size = 0;
      start = end + 1;
    }
  }
}
