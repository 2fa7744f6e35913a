import type { RouteMatch, RouteRule } from "./objects.ts";

/** A rule without matches takes every request. */
export function matchesOf(rule: RouteRule): RouteMatch[] {
  return rule.matches?.length ? rule.matches : [{}];
}

function pathOf({ path }: RouteMatch): { type: string; value: string } {
  return { type: path?.type ?? "PathPrefix", value: path?.value ?? "/" };
}

export function matchText(match: RouteMatch): string {
  const { type, value } = pathOf(match);
  const sign = (kind: string | undefined): string => (kind === "RegularExpression" ? "~" : "=");
  const words = [
    match.method,
    type === "PathPrefix" ? value : `${sign(type)}${value}`,
    ...(match.headers ?? []).map((header) => `${header.name}${sign(header.type)}${header.value}`),
    ...(match.queryParams ?? []).map((parameter) => `?${parameter.name}${sign(parameter.type)}${parameter.value}`),
  ];
  return words.filter(Boolean).join(" ");
}

/** A prefix matches whole segments, so `/v1` covers `/v1/chat` and not `/v10`. */
function covers(wide: RouteMatch, narrow: RouteMatch): boolean {
  const outer = pathOf(wide);
  const inner = pathOf(narrow);
  if (outer.type !== "PathPrefix") return outer.type === inner.type && outer.value === inner.value;
  return `${inner.value}/`.startsWith(`${outer.value.replace(/\/$/, "")}/`);
}

function contradict(ours: RouteMatch["headers"] = [], theirs: RouteMatch["headers"] = []): boolean {
  return ours.some((one) =>
    theirs.some((other) => {
      const areExact = one.type !== "RegularExpression" && other.type !== "RegularExpression";
      return areExact && one.name.toLowerCase() === other.name.toLowerCase() && one.value !== other.value;
    }),
  );
}

/** The Gateway API's order of precedence. */
function specificity(match: RouteMatch): number[] {
  const { type, value } = pathOf(match);
  return [
    Number(type === "Exact"),
    value.length,
    Number(Boolean(match.method)),
    match.headers?.length ?? 0,
    match.queryParams?.length ?? 0,
  ];
}

/** Whether some request fits both matches, and the first one wins it by being more specific. */
export function takesFrom(winner: RouteMatch, loser: RouteMatch): boolean {
  if (!covers(loser, winner)) return false;
  if (winner.method && loser.method && winner.method !== loser.method) return false;
  if (contradict(winner.headers, loser.headers) || contradict(winner.queryParams, loser.queryParams)) return false;
  const theirs = specificity(loser);
  const difference = specificity(winner).map((rank, index) => rank - (theirs[index] ?? 0));
  return (difference.find((one) => one !== 0) ?? 0) > 0;
}

/** Whether two routes can take the same host. A route without host names takes every one. */
export function shareHost(ours: readonly string[], theirs: readonly string[]): boolean {
  const fits = (pattern: string, host: string): boolean =>
    pattern === host || (pattern.startsWith("*.") && host.endsWith(pattern.slice(1)));
  if (ours.length === 0 || theirs.length === 0) return true;
  return ours.some((one) => theirs.some((other) => fits(one, other) || fits(other, one)));
}
