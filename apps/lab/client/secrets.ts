import { unescape as percentDecode } from "node:querystring";
import { printable } from "../../../common/text/printable.ts";
import type { Address } from "./target.ts";

const MAX_CHARACTERS = 300;
/** Shorter values, such as a priority of `1`, would blot out ordinary text. */
const LEAST_SECRET_CHARACTERS = 4;

function secretsOf({ url, headers }: Address): string[] {
  const user = percentDecode(url.username);
  const password = percentDecode(url.password);
  const basic = user || password ? [password || user, Buffer.from(`${user}:${password}`).toString("base64")] : [];
  const values = Object.values(headers);
  // A server may repeat the token without its scheme, or one cookie of several.
  const parts = values.flatMap((value) => value.replace(/^(bearer|basic) /i, "").split(/[\s;,=]+/));
  return [...basic, ...url.searchParams.values(), ...values, ...parts];
}

/** Makes a server's words fit for files and messages. Servers repeat what they were sent, keys included. */
export function serverTextCleaner(addresses: readonly Address[]): (text: string) => string {
  const secrets = addresses
    .flatMap(secretsOf)
    .filter((secret) => secret.length >= LEAST_SECRET_CHARACTERS)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  return (text) => {
    const redacted = secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
    const line = printable(redacted.slice(0, 4 * MAX_CHARACTERS).replace(/\s+/g, " ")).trim();
    return line.length > MAX_CHARACTERS ? `${line.slice(0, MAX_CHARACTERS)}…` : line;
  };
}
