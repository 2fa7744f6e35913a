import { codeOf, messageOf } from "../../../../common/errors.ts";
import { type Settings, UsageError } from "../../../../common/settings/setting.ts";
import { readTextFile } from "../../../../common/text-file.ts";
import { isLoopback } from "../discovery/sockets.ts";
import { NIM_PATH } from "../engines/tables/nim.ts";
import { OLLAMA_PATH, OLLAMA_PORT } from "../engines/tables/ollama.ts";
import { TRTLLM_PATH } from "../engines/tables/tensorrt.ts";
import { Refusal } from "./readers/client.ts";
import { endpoint, endpointCaFile, endpointTokenFile, MAX_ENDPOINTS } from "./settings.ts";
import type { Target } from "./target.ts";
import { hostOf, labelOf, portOf } from "./urls.ts";

const ENGINE_PATHS = ["/metrics", NIM_PATH, TRTLLM_PATH, OLLAMA_PATH];
const MAX_TOKEN_BYTES = 64 * 1024;

/** Read for each request, so that a rotated token is picked up. An error never names the file: it may be the token. */
function bearerFrom(file: string): string {
  let text: string;
  try {
    text = readTextFile(file, MAX_TOKEN_BYTES);
  } catch (error) {
    const cause = messageOf(error).slice(`cannot read ${file}: `.length);
    const code = error instanceof Error ? codeOf(error.cause) : undefined;
    throw new Refusal(`cannot read the token file: ${cause.includes(file) ? code : cause}`, "TOKEN");
  }
  const token = text.trim().replace(/^bearer\s+/i, "");
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw new Refusal("the token file must hold one token, in printable ASCII", "TOKEN");
  }
  return `Bearer ${token}`;
}

function certificatesFrom(file: string): string {
  const text = readTextFile(file);
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!blocks) throw new Error(`${file} holds no PEM certificate`);
  return blocks.map((block) => block.replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : gap))).join("\n");
}

function checked<T>(flag: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(`--${flag}: ${messageOf(error)}`);
  }
}

function basicFrom({ username, password }: URL): string {
  const bytes = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_whole, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return `Basic ${Buffer.from(bytes, "latin1").toString("base64")}`;
}

/** The endpoints that the user named. Throws a `UsageError` for a file that cannot serve. */
export function configuredTargets(setting: Settings): Target[] {
  const named = setting(endpoint);
  const tokens = setting(endpointTokenFile);
  const caFile = setting(endpointCaFile);
  if (named.length > MAX_ENDPOINTS) throw new UsageError(`--endpoint may be given at most ${MAX_ENDPOINTS} times`);
  const ca = caFile === undefined ? undefined : checked(endpointCaFile.flag, () => certificatesFrom(caFile));
  for (const { address, file } of tokens) {
    if (!named.some((url) => address === undefined || labelOf(url) === address)) {
      throw new UsageError(`--endpoint-token-file needs an --endpoint${address ? ` at ${address}` : ""} to go with`);
    }
    checked(endpointTokenFile.flag, () => bearerFrom(file));
  }

  const targets = new Map<string, Target>();
  for (const given of named) {
    const url = new URL(given.origin);
    const isPathGuessed = given.pathname === "/";
    const usualPath = portOf(url) === OLLAMA_PORT ? OLLAMA_PATH : "/metrics";
    url.pathname = isPathGuessed ? usualPath : given.pathname;
    url.search = given.search;
    const address = labelOf(url);
    const taken = [...targets.values()];
    if (taken.some(({ urls }) => urls[0].href === url.href)) continue;
    // A query can hold a secret, so a number tells apart URLs that differ only in that.
    const label =
      [address, address + url.pathname].find((one) => !targets.has(one)) ?? `${address}#${targets.size + 1}`;

    const token = tokens.findLast((one) => one.address === address) ?? tokens.findLast((one) => !one.address);
    const authorization =
      given.username || given.password ? () => basicFrom(given) : token && (() => bearerFrom(token.file));
    const host = hostOf(url);
    const isLocal = isLoopback(host) || host === "localhost" || host === "0.0.0.0";
    const isPrivate = authorization || url.search !== "" || (ca && url.protocol === "https:");
    const reach = isPrivate ? "agent" : isLocal ? "node" : "network";
    targets.set(label, {
      origin: "configured",
      urls: [url],
      isPathGuessed,
      otherPaths: isPathGuessed ? ENGINE_PATHS.filter((path) => path !== usualPath) : undefined,
      label,
      expected: true,
      reach,
      tls: { ca },
      authorization,
    });
  }
  return [...targets.values()];
}
