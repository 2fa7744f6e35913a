import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { BcryptQueue } from "./bcrypt-queue.ts";

export type Verdict = "accepted" | "refused" | "busy";

/** Every refusal takes at least this long, which slows guessing and hides whether bcrypt ran. */
const REFUSAL_MS = 300;
const BCRYPT_INPUT_BYTES = 72;
const MAX_DISPROVEN = 1024;

/**
 * Checks passwords. A hash has one password, so once that has been seen, every later attempt, right or wrong, is
 * decided without bcrypt. That is why wrong passwords cannot starve a scraper that has logged in once.
 */
export class BasicAuth {
  readonly #secret = randomBytes(32);
  readonly #queue = new BcryptQueue();
  /** A keyed digest of the right password, by bcrypt hash. */
  readonly #proven = new Map<string, Buffer>();
  /** Hashes with the digests of wrong passwords, so that a client which repeats one costs bcrypt once. */
  readonly #disproven = new Set<string>();

  async check(users: ReadonlyMap<string, string>, header: string | undefined, client: string): Promise<Verdict> {
    const [, encoded] = /^basic +(\S+)$/i.exec(header ?? "") ?? [];
    if (encoded === undefined) return "refused";
    const [, user = "", password = ""] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded, "base64").toString()) ?? [];
    const hash = users.get(user);
    const began = performance.now();
    const matches = hash !== undefined && (await this.#matches(password, hash, client));
    if (matches) return "accepted";
    await sleep(Math.max(0, began + REFUSAL_MS - performance.now()));
    return matches === false ? "refused" : "busy";
  }

  #matches(password: string, hash: string, client: string): boolean | Promise<boolean | undefined> {
    const digest = createHmac("sha256", this.#secret)
      .update(Buffer.from(password).subarray(0, BCRYPT_INPUT_BYTES))
      .digest();
    const attempt = hash + digest.toString("base64");
    const known = (): boolean | undefined => {
      const proven = this.#proven.get(hash);
      if (proven) return timingSafeEqual(proven, digest);
      return this.#disproven.has(attempt) ? false : undefined;
    };
    // bcrypt repeats a password after a NUL, so "a\0a" would match "a" and then shut the real one out.
    if (password.includes("\0")) return false;
    return (
      known() ??
      new Promise((resolve) => {
        const done = (matches: boolean | undefined): void => {
          if (matches) this.#proven.set(hash, digest);
          if (this.#disproven.size === MAX_DISPROVEN) this.#disproven.clear();
          if (matches === false) this.#disproven.add(attempt);
          resolve(matches);
        };
        this.#queue.add(client, { password, hash, known, done });
      })
    );
  }
}
