import { existsSync } from "node:fs";

export function inContainer(): boolean {
  return "KUBERNETES_SERVICE_HOST" in process.env || ["/.dockerenv", "/run/.containerenv"].some(existsSync);
}
