import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tool } from "./tools.ts";

/** Writes NAME.crt and NAME.key, for 127.0.0.1 and the DNS name NAME. Without `issuer` it is its own CA. */
export function certificate(folder: string, name: string, issuer?: string) {
  const signing = issuer
    ? ["-CA", `${issuer}.crt`, "-CAkey", `${issuer}.key`, "-addext", "basicConstraints=CA:FALSE"]
    : [];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name},IP:127.0.0.1`];
  execFileSync(tool("openssl"), ["req", "-x509", ...key, ...subject, ...signing, "-out", `${name}.crt`], {
    cwd: folder,
    stdio: "pipe",
  });
  return {
    cert: readFileSync(join(folder, `${name}.crt`), "utf8"),
    key: readFileSync(join(folder, `${name}.key`), "utf8"),
  };
}
