import { parseHistory, parseSnapshot } from "../../../agent/model/parse-snapshot.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { HttpClient } from "../../../common/http/client.ts";
import { HttpFailure } from "../../../common/http/failure.ts";
import type { Credentials } from "./credentials.ts";
import type { Remote } from "./remote.ts";

const MAX_BODY_BYTES = 64 * 1024 * 1024;
const SNAPSHOT_DEADLINE_MS = 5000;
const HISTORY_DEADLINE_MS = 15_000;

const CAUSES: readonly (readonly [code: RegExp, cause: string])[] = [
  [/^ECONNREFUSED$/, "connection refused"],
  [/^(ECONNRESET|EPIPE)$/, "the connection was closed; check http or https, and the client certificate"],
  [/^ENOTFOUND$/, "no such host"],
  [/^EAI_AGAIN$/, "its name could not be looked up"],
  [/^E(HOST|NET)UNREACH$/, "no route to it"],
  [/^HPE_/, "it is no accelens agent (its answer is not HTTP)"],
  [
    /ALERT.(CERTIFICATE.REQUIRED|BAD.CERTIFICATE|UNKNOWN.CA|CERTIFICATE.EXPIRED)/,
    "it wants a valid client certificate: see --from-cert-file",
  ],
  [/ALERT/, "it refused the TLS handshake; check the client certificate"],
  [/^EPROTO|WRONG_VERSION_NUMBER/, "it does not speak TLS; try http://"],
  [/SELF_SIGNED|^UNABLE_TO_/, "its certificate is not trusted: name its CA with --from-ca-file"],
  [/ALTNAME_INVALID/, "its certificate is for another name"],
  [/^CERT_HAS_EXPIRED$/, "its certificate has expired"],
];

function causeOf(error: unknown): string {
  const code = codeOf(error) ?? "";
  const message = messageOf(error);
  // A TLS alert that arrives during a write is named only in the message.
  const subject = code === "EPROTO" ? `${code} ${message.toUpperCase()}` : code;
  return CAUSES.find(([pattern]) => pattern.test(subject))?.[1] ?? message;
}

function refusal(statusCode: number, sentPassword: boolean): string {
  if (statusCode === 404) return "it is no accelens agent (HTTP 404)";
  if (statusCode !== 401) return `it answered HTTP ${statusCode}`;
  return sentPassword
    ? "it refused the user or the password"
    : "it wants a password: set --from-user and --from-password-file";
}

/** People paste the address that they scrape; what precedes it is a proxy's prefix. */
export function prefixOf(url: URL): string {
  return url.pathname.replace(/\/(metrics|api\/v1\/snapshot)?\/?$/, "");
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    throw new Error("it is no accelens agent (its answer is not JSON)");
  }
}

export function connect(url: URL, { auth, secureContext }: Credentials): Remote {
  const client = new HttpClient({ tls: { secureContext } });
  const prefix = prefixOf(url);
  const headers: Record<string, string> = { "accept-encoding": "gzip" };
  if (auth) headers.authorization = `Basic ${Buffer.from(auth).toString("base64")}`;

  async function get(route: string, deadlineMs: number): Promise<unknown> {
    const target = new URL(url);
    target.pathname = prefix + route;
    try {
      const response = await client.request(target, { headers, deadlineMs });
      if (response.status !== 200) {
        response.discard();
        throw new Error(refusal(response.status, Boolean(auth || url.username)));
      }
      return parseJson(await response.bytes(MAX_BODY_BYTES));
    } catch (error) {
      const isLate = error instanceof HttpFailure && (error.kind === "no-answer" || error.kind === "unfinished");
      throw new Error(isLate ? `no answer within ${deadlineMs / 1000} s` : causeOf(error));
    }
  }

  return {
    name: url.host + prefix,
    snapshot: async () => parseSnapshot(await get("/api/v1/snapshot", SNAPSHOT_DEADLINE_MS)),
    history: async () => parseHistory(await get("/api/v1/history", HISTORY_DEADLINE_MS)),
    close: () => client.close(),
  };
}
