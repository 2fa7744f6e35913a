// The Prometheus exporter-toolkit's web configuration. What we do not support is an error, never ignored.
import { type Document, isScalar, LineCounter, parseDocument, visit } from "yaml";
import * as z from "zod/mini";

export const TLS_VERSIONS = { TLS12: "TLSv1.2", TLS13: "TLSv1.3" } as const;
export const CURVES = { CurveP256: "P-256", CurveP384: "P-384", CurveP521: "P-521", X25519: "X25519" } as const;

/** Go's names for the TLS 1.2 suites with forward secrecy, and OpenSSL's. */
export const CIPHERS: Record<string, string> = Object.fromEntries(
  ["RSA", "ECDSA"].flatMap((key) =>
    [
      ["AES_128_GCM_SHA256", "AES128-GCM-SHA256"],
      ["AES_256_GCM_SHA384", "AES256-GCM-SHA384"],
      ["CHACHA20_POLY1305_SHA256", "CHACHA20-POLY1305"],
      ["AES_128_CBC_SHA", "AES128-SHA"],
      ["AES_256_CBC_SHA", "AES256-SHA"],
    ].map(([go, openssl]) => [`TLS_ECDHE_${key}_WITH_${go}`, `ECDHE-${key}-${openssl}`]),
  ),
);

/** Go takes these names too, and they change nothing: TLS 1.3 suites are not configurable there. */
const TLS13_CIPHERS = ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"];

const CLIENT_AUTH_TYPES = [
  "NoClientCert",
  "RequestClientCert",
  "RequireAnyClientCert",
  "RequireClientCert",
  "VerifyClientCertIfGiven",
  "RequireAndVerifyClientCert",
] as const;

const maybe = z.nullish;
const text = z.string("must be text");

function choice<const T extends string>(values: readonly T[]): z.ZodMiniType<T> {
  return z.literal(values, `must be one of ${values.join(", ")}`);
}

function keyOf<T extends object>(table: T): z.ZodMiniType<keyof T & string> {
  return choice(Object.keys(table) as (keyof T & string)[]);
}

function list<T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[] | null | undefined> {
  return maybe(z.array(item, "must be a list"));
}

/** The spellings of YAML 1.1, which the toolkit's parser follows. */
const flag = z.stringbool({
  truthy: ["true", "yes", "y", "on"],
  falsy: ["false", "no", "n", "off"],
  error: "must be true or false",
});

const NO_HTTP2 = "is not supported: only HTTP/1.1 is served, so set it to false or remove it";
// A file that is not Unicode loses its accents when it is read, and nobody could log in under the name that is left.
const userName = text.check(z.regex(/^[^\ufffd]*$/));

const headerValue = maybe(text.check(z.regex(/^[\x20-\x7e]*$/, "must be one line of ASCII")));
const bcryptHash = text.check(
  z.regex(/^\$2[aby]\$(0[4-9]|1[0-6])\$[./A-Za-z0-9]{53}$/, "must be a bcrypt hash with a cost from 4 to 16"),
);
const SECTION = "must hold settings, indented below it";

const schema = z.strictObject(
  {
    tls_server_config: z.optional(
      z.strictObject(
        {
          cert: maybe(text),
          cert_file: maybe(text),
          key: maybe(text),
          key_file: maybe(text),
          client_ca: maybe(text),
          client_ca_file: maybe(text),
          client_auth_type: maybe(choice(CLIENT_AUTH_TYPES)),
          client_allowed_sans: list(text),
          min_version: maybe(keyOf(TLS_VERSIONS)),
          max_version: maybe(keyOf(TLS_VERSIONS)),
          cipher_suites: list(choice([...Object.keys(CIPHERS), ...TLS13_CIPHERS])),
          prefer_server_cipher_suites: maybe(flag),
          curve_preferences: list(keyOf(CURVES)),
        },
        SECTION,
      ),
    ),
    http_server_config: maybe(
      z.strictObject(
        {
          http2: maybe(z.pipe(flag, z.literal(false, NO_HTTP2))),
          headers: maybe(
            z.strictObject(
              {
                "Content-Security-Policy": headerValue,
                "Strict-Transport-Security": headerValue,
                "X-Content-Type-Options": maybe(choice(["nosniff"])),
                "X-Frame-Options": maybe(choice(["deny", "sameorigin"])),
                "X-XSS-Protection": headerValue,
              },
              SECTION,
            ),
          ),
        },
        SECTION,
      ),
    ),
    // An empty section is a mistake that would leave the port open.
    basic_auth_users: z.optional(
      z.record(userName, bcryptHash, "must hold `name: bcrypt hash` lines, indented below it"),
    ),
  },
  "must hold settings such as tls_server_config or basic_auth_users",
);

export type WebConfigFile = z.infer<typeof schema>;

function repeatedKeyAt(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const key of items.map((item) => item.key).filter(isScalar)) {
        if (seen.has(String(key.value))) offset ??= key.range?.[0] ?? 0;
        seen.add(String(key.value));
      }
    },
  });
  return offset;
}

/** Throws one line that names the setting. Values may be secret, so none is repeated. */
export function parseWebConfig(yaml: string): WebConfigFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, {
    // As in the toolkit, the setting decides a value's type. So every value is read as the text that was written,
    // and `0`, `007` and `true` can be header values, user names or file names.
    schema: "failsafe",
    customTags: ["null"],
    // The library's pretty errors and its own search for repeated keys both take quadratic time.
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: "error",
    lineCounter,
  });
  const invalid = (offset: number, cause: string): Error =>
    new Error(`line ${lineCounter.linePos(offset).line} is not valid YAML (${cause})`);
  const [syntax] = document.errors;
  if (syntax) throw invalid(syntax.pos[0], syntax.code.toLowerCase().replaceAll("_", " "));
  const repeated = repeatedKeyAt(document);
  if (repeated !== undefined) throw invalid(repeated, "duplicate key");
  const result = schema.safeParse(document.toJS() ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (issue?.code === "invalid_key") throw new Error("a name in basic_auth_users is not UTF-8; save the file as UTF-8");
  if (issue?.code === "unrecognized_keys")
    throw new Error(`${[...issue.path, issue.keys[0]].join(".")} is not a supported setting`);
  throw new Error(`${issue?.path.join(".") || "the file"} ${issue?.message}`);
}
