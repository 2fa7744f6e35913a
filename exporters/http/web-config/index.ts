import { type TLSSocket, type TlsOptions, Server as TlsServer } from "node:tls";
import type { FastifyInstance } from "fastify";
import { messageOf } from "../../../common/errors.ts";
import type { Log } from "../../../common/log.ts";
import { UsageError } from "../../../common/settings/setting.ts";
import { readTextFile } from "../../../common/text-file.ts";
import { BasicAuth } from "./basic-auth.ts";
import { type ClientPolicy, loadWebConfig, type WebConfig } from "./load.ts";

const RELOAD_MS = 1000;

export interface WebSecurity {
  tls?: TlsOptions;
  /** `openRoutes` need no password. */
  protect(app: FastifyInstance, openRoutes: readonly string[]): void;
}

function admits({ required, verified, allowedNames }: ClientPolicy, socket: TLSSocket): boolean {
  const certificate = socket.getPeerX509Certificate();
  if (!certificate) return !required;
  if (verified && !socket.authorized) return false;
  // Node writes a name that has a comma or quote as a JSON string with those escaped, so this split is safe.
  const names = certificate.subjectAltName?.split(", ").map((entry) => entry.slice(entry.indexOf(":") + 1)) ?? [];
  return allowedNames?.some((name) => names.includes(name)) ?? true;
}

function hasChanged(files: ReadonlyMap<string, string>): boolean {
  return [...files].some(([file, text]) => {
    try {
      return readTextFile(file) !== text;
    } catch {
      return text !== "";
    }
  });
}

/** What a half-written or mistaken file must never do to a running server. */
function refuseWeakening(before: WebConfig, after: WebConfig): void {
  const tlsModeOf = ({ tls }: WebConfig): string =>
    JSON.stringify(tls && [tls.clients.requested, tls.clients.required, tls.clients.verified]);
  if (tlsModeOf(before) !== tlsModeOf(after))
    throw new Error("turning TLS on or off, or another client_auth_type, needs a restart");
  if (before.users.size > 0 && after.users.size === 0) throw new Error("removing the last user needs a restart");
}

/** Whoever passes a web configuration expects it to protect the port, and an empty file or the wrong one does not. */
function warnIfOpen(config: WebConfig, file: string, log: Log): void {
  if (config.tls || config.users.size > 0) return;
  const fix = "Add tls_server_config or basic_auth_users to it.";
  log.warn({ file, fix }, "the web configuration turns on neither TLS nor passwords, so the port is open to anyone");
}

/** Throws a `UsageError` for a file that cannot be honoured in full. Later changes apply without a restart. */
export function openWebSecurity(file: string, log: Log): WebSecurity {
  let files = new Map<string, string>();
  let config: WebConfig;
  try {
    config = loadWebConfig(file, files);
  } catch (error) {
    throw new UsageError(`--web-config ${file}: ${messageOf(error)}`);
  }
  warnIfOpen(config, file, log);
  let checkedAt = performance.now();

  /** Runs on use rather than on a timer, so an idle agent reads nothing. */
  function reload(app: FastifyInstance): void {
    if (performance.now() - checkedAt < RELOAD_MS) return;
    checkedAt = performance.now();
    if (!hasChanged(files)) return;
    files = new Map();
    try {
      const next = loadWebConfig(file, files);
      refuseWeakening(config, next);
      if (next.tls && app.server instanceof TlsServer) app.server.setSecureContext(next.tls.context);
      config = next;
      log.info({ file }, "the web configuration was reloaded");
      warnIfOpen(config, file, log);
    } catch (error) {
      log.error({ file }, `the previous web configuration stays in force: ${messageOf(error)}`);
    }
  }

  return {
    tls: config.tls && {
      ...config.tls.context,
      requestCert: config.tls.clients.requested,
      rejectUnauthorized: config.tls.clients.required && config.tls.clients.verified,
    },
    protect(app, openRoutes) {
      const auth = new BasicAuth();
      app.server.prependListener("connection", () => reload(app));
      app.server.prependListener("secureConnection", (socket: TLSSocket) => {
        if (config.tls && !admits(config.tls.clients, socket)) socket.destroy();
      });
      app.addHook("onRequest", async (request, reply) => {
        reload(app);
        reply.headers(config.headers);
        if (config.users.size === 0 || openRoutes.includes(request.routeOptions.url ?? "")) return undefined;
        const verdict = await auth.check(config.users, request.headers.authorization, request.ip);
        if (verdict === "accepted") return undefined;
        if (verdict === "busy") return reply.code(429).header("retry-after", "1").send("too many login attempts\n");
        return reply.code(401).header("www-authenticate", 'Basic realm="accelens"').send("unauthorized\n");
      });
    },
  };
}
