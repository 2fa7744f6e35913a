import { codeOf, messageOf } from "../../common/errors.ts";

const CAUSES: readonly (readonly [code: RegExp, cause: string])[] = [
  [/^ECONNREFUSED$/, "connection refused"],
  [/^(ECONNRESET|EPIPE)$/, "the connection was closed"],
  [/^ENOTFOUND$/, "no such host"],
  [/^EAI_AGAIN$/, "its name could not be looked up"],
  [/^E(HOST|NET)UNREACH$/, "no route to it"],
  [/^EPROTO$|WRONG_VERSION_NUMBER/, "the TLS handshake failed"],
  [/SELF_SIGNED|^UNABLE_TO_/, "its certificate is not signed by a trusted CA"],
  [/ALTNAME_INVALID/, "its certificate is for another name"],
  [/^CERT_HAS_EXPIRED$/, "its certificate has expired"],
];

/** Why a request failed, as one line. */
export function causeOf(error: unknown): string {
  const code = codeOf(error) ?? "";
  return CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? messageOf(error).trim().split("\n")[0] ?? "";
}
