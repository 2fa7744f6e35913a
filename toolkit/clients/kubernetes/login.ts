import type { RequestOptions } from "node:https";
import type { Authenticator } from "@kubernetes/client-node/dist/auth.js";
import { within } from "../../../common/deadline.ts";
import { codeOf } from "../../../common/errors.ts";
import { fieldsOf, listOf } from "../../../common/json-values.ts";
import { readTextFile } from "../../../common/text-file.ts";
import { causeOf } from "../cause.ts";
import type { KubeContext } from "./kubeconfig.ts";

/** A login program may wait for a person in a browser. */
const LOGIN_DEADLINE_MS = 120_000;
/** Credentials are looked at again after this long, and a failed login is not repeated sooner. */
const REUSE_MS = 30_000;

export interface Credentials {
  authorization?: string;
  cert?: string;
  key?: string;
}

/** Gives a context's credentials. Many requests start together, and they share one run of a login program. */
export class Login {
  readonly #context: KubeContext;
  #plugin: Authenticator | undefined;
  #latest: Promise<Credentials> | undefined;
  #reuseUntil = 0;

  constructor(context: KubeContext) {
    this.#context = context;
  }

  credentials(): Promise<Credentials> {
    if (!this.#latest || performance.now() > this.#reuseUntil) {
      this.#reuseUntil = Number.POSITIVE_INFINITY;
      this.#latest = this.#obtain().finally(() => {
        this.#reuseUntil = performance.now() + REUSE_MS;
      });
    }
    return this.#latest;
  }

  async #obtain(): Promise<Credentials> {
    const { token, tokenFile, exec, authProvider } = this.#context;
    const bearer = tokenFile ? readTextFile(tokenFile) : token;
    if (bearer) return { authorization: `Bearer ${bearer.trim()}` };
    if (!exec && !authProvider) return {};
    try {
      const credentials = await within(this.#askPlugin(), LOGIN_DEADLINE_MS);
      if (!credentials) throw new Error(`it did not end within ${LOGIN_DEADLINE_MS / 1000} s`);
      return credentials;
    } catch (error) {
      let cause = causeOf(error) || "it gave no reason";
      if (codeOf(error) === "ENOENT") cause = "there is no such program";
      if (codeOf(error) === "ERR_MODULE_NOT_FOUND") cause = "the package @kubernetes/client-node is not installed";
      // The parser's message quotes the output, which may hold a token.
      if (error instanceof SyntaxError) cause = "its output is not JSON";
      throw new Error(`the login by ${String(exec?.command ?? authProvider?.name)} failed: ${cause}`);
    }
  }

  async #askPlugin(): Promise<Credentials> {
    const { name, exec, authProvider } = this.#context;
    if (exec) this.#plugin ??= new (await import("@kubernetes/client-node/dist/exec_auth.js")).ExecAuth();
    else if (authProvider?.name !== "oidc") throw new Error("only the auth-provider oidc is supported");
    this.#plugin ??= new (await import("@kubernetes/client-node/dist/oidc_auth.js")).OpenIDConnectAuth();
    // The library leaves this variable out, and programs such as `aws eks get-token` choose their format by it.
    const info = { apiVersion: exec?.apiVersion, kind: "ExecCredential", spec: { interactive: false } };
    const env = [...listOf(exec?.env), { name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(info) }];
    const options: RequestOptions = { headers: {} };
    await this.#plugin.applyAuthentication({ name, exec: exec && { ...exec, env }, authProvider }, options);
    const authorization = fieldsOf(options.headers).Authorization?.toString();
    return { authorization, cert: options.cert?.toString(), key: options.key?.toString() };
  }
}
