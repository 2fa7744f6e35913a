/** An IPv6 address comes without its brackets. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === "https:" ? 443 : 80);
}

/** The `endpoint` label. */
export function labelOf(url: URL): string {
  return `${url.hostname}:${portOf(url)}`;
}
