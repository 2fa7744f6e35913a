import { catalog } from "../../exporters/catalog/index.ts";

const FAMILIES = new Map(catalog({ perProcess: false }).map((family) => [family.name, family]));

/** Labels that Prometheus adds to every series. `cluster` is there only where one store holds several. */
const TARGET_LABELS = ["cluster", "job", "instance"];

/** The labels that tell nodes, devices and pods apart, for `by` and `on`. */
export const NODE = TARGET_LABELS.join(", ");
export const DEVICE = `${NODE}, uuid`;
export const POD = "cluster, job, namespace, pod";

/** The window of a rate at one point of a line, and the dashboard's whole time range. */
export const RECENT = "$__rate_interval";
export const RANGE = "$__range";

/** A selector for a family of the catalog. It throws for a name or label that the agent does not serve. */
export type Select = (suffix: string, ...matchers: string[]) => string;

/** Selectors that also match `cluster`, `job` and these variables, each on the families that have such a label. */
export function selectorFor(...variables: string[]): Select {
  return (suffix, ...matchers) => {
    const name = `accel_${suffix}`;
    const family = FAMILIES.get(name) ?? FAMILIES.get(name.replace(/_(bucket|sum|count)$/, ""));
    if (!family) throw new Error(`${name} is not in the catalog`);
    const labels = [...TARGET_LABELS, ...family.scope.labels, ...(family.labels ?? [])];
    for (const matcher of matchers) {
      if (!labels.includes(matcher.split(/[=!]/)[0] ?? "")) throw new Error(`${name} has no label for ${matcher}`);
    }
    const filters = ["cluster", "job", ...variables]
      .filter((label) => labels.includes(label))
      .map((label) => `${label}=~"$${label}"`);
    return `${name}{${[...filters, ...matchers].join(", ")}}`;
  };
}

export function rate(selector: string, window = RECENT): string {
  return `rate(${selector}[${window}])`;
}

export function withLabel(expression: string, name: string, value: string): string {
  return `label_replace(${expression}, "${name}", "${value}", "", "")`;
}

/** A count that is 0 only while `witness` shows that something was looked at. Without it there is no data. */
export function countOf(items: string, witness: string): string {
  return `count(${items}) or 0 * count(${witness})`;
}

/**
 * The `count` series of a line's query that are highest over the whole time range: by their mean rate, or by a
 * gauge's peak. A plain `topk` chooses anew at every step, and so draws far more lines than it is asked for.
 */
export function highestInRange(count: number, expression: string): string {
  const overRange = expression.replace(/(accel_\w+\{[^}]*\})(\[[^\]]+\])?/g, (_whole, selector, window) =>
    window ? `${selector}[${RANGE}] @ end()` : `max_over_time(${selector}[${RANGE}] @ end())`,
  );
  return `topk(${count}, ${overRange})`;
}

/** Findings with their severity as the value, so that a table has the worst first. */
export function findingsBySeverity(select: Select): string {
  return `3 * ${select("finding", 'severity="critical"')} or 2 * ${select("finding", 'severity="warning"')} or ${select("finding")}`;
}

/** Allocations that have done no work for ten minutes, with the part of a device that each holds as the value. */
export function idleAllocations(select: Select): string {
  const holder = `${DEVICE}, device, partition, namespace, pod`;
  const allocation = select("allocation_info");
  const seconds = select("allocation_seconds_total");
  const idleSeconds = select("allocation_idle_seconds_total");
  const idleThroughout = `${rate(idleSeconds, "10m")} > 0.99 * ${rate(seconds, "10m")}`;
  const accounted = `sum by (${holder}) (${idleThroughout} and ${seconds} offset 10m) and on (${holder}) ${allocation}`;

  // A node whose accounts are younger than ten minutes, or whose agent keeps none, is judged by whole devices.
  const utilization = select("utilization_ratio");
  const onIdleDevice = `${allocation} and on (${DEVICE}) max_over_time(${utilization}[10m]) < 0.02`;
  const begunSince = `(${allocation} unless ${allocation} offset 10m) and on (${DEVICE}) ${utilization} offset 10m`;
  return `${accounted} or max by (${holder}) ((${onIdleDevice}) unless (${begunSince}))`;
}
