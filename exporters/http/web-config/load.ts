import { X509Certificate } from "node:crypto";
import { dirname, resolve } from "node:path";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import { messageOf } from "../../../common/errors.ts";
import { readTextFile } from "../../../common/text-file.ts";
import { CIPHERS, CURVES, parseWebConfig, TLS_VERSIONS, type WebConfigFile } from "./schema.ts";

export interface ClientPolicy {
  requested: boolean;
  required: boolean;
  verified: boolean;
  allowedNames?: string[];
}

export interface WebConfig {
  tls?: { context: SecureContextOptions; clients: ClientPolicy };
  headers: Record<string, string>;
  /** bcrypt hashes by user name. */
  users: Map<string, string>;
}

type TlsSection = NonNullable<WebConfigFile["tls_server_config"]>;

function clientPolicy(section: TlsSection, hasCa: boolean): ClientPolicy {
  const type = section.client_auth_type ?? "NoClientCert";
  const allowedNames = section.client_allowed_sans ?? undefined;
  const verified = type.includes("Verify");
  if (hasCa && type === "NoClientCert")
    throw new Error("client_ca_file needs a client_auth_type, or no client would be checked");
  if (verified && !hasCa) throw new Error(`client_auth_type ${type} needs client_ca_file`);
  if (allowedNames && type !== "RequireAndVerifyClientCert") {
    throw new Error("client_allowed_sans needs client_auth_type RequireAndVerifyClientCert");
  }
  return { requested: type !== "NoClientCert", required: type.startsWith("Require"), verified, allowedNames };
}

function loadTls(section: TlsSection, read: (file: string) => string): WebConfig["tls"] {
  const [cert, key, ca] = (["cert", "key", "client_ca"] as const).map((name) => {
    const file = section[`${name}_file`];
    const pem = file ? read(file) : (section[name] ?? undefined);
    if (pem === undefined && name !== "client_ca") throw new Error(`tls_server_config needs ${name}_file or ${name}`);
    if (pem !== undefined && !pem.includes("-----BEGIN"))
      throw new Error(`${name}${file ? "_file" : ""} holds no PEM data`);
    return pem;
  });
  const context: SecureContextOptions = {
    cert,
    key,
    ca,
    minVersion: TLS_VERSIONS[section.min_version ?? "TLS12"],
    maxVersion: TLS_VERSIONS[section.max_version ?? "TLS13"],
    ciphers: section.cipher_suites?.flatMap((name) => CIPHERS[name] ?? []).join(":") || undefined,
    ecdhCurve: section.curve_preferences?.map((name) => CURVES[name]).join(":") || undefined,
    honorCipherOrder: section.prefer_server_cipher_suites ?? true,
  };
  if (section.min_version === "TLS13" && section.max_version === "TLS12")
    throw new Error("min_version is above max_version");
  try {
    if (ca) new X509Certificate(ca);
    createSecureContext(context);
  } catch (error) {
    throw new Error(`the certificates or the key cannot be used: ${messageOf(error)}`);
  }
  return { context, clients: clientPolicy(section, ca !== undefined) };
}

/** Reads the file and those that it names, which are relative to it. Their texts go into `files`, even when this throws. */
export function loadWebConfig(file: string, files: Map<string, string>): WebConfig {
  const read = (path: string): string => {
    files.set(path, "");
    const text = readTextFile(path);
    files.set(path, text);
    return text;
  };
  const config = parseWebConfig(read(file));
  const headers = Object.entries(config.http_server_config?.headers ?? {});
  return {
    tls: config.tls_server_config && loadTls(config.tls_server_config, (name) => read(resolve(dirname(file), name))),
    headers: Object.fromEntries(headers.flatMap(([name, value]) => (value ? [[name, value]] : []))),
    users: new Map(Object.entries(config.basic_auth_users ?? {})),
  };
}
