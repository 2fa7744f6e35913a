import { catalog } from "../../exporters/catalog/index.ts";

const FAMILIES = new Map(catalog({ perProcess: false }).map((family) => [family.name, family]));

/** Labels that Prometheus adds to every series. */
const TARGET_LABELS = ["instance", "job"];

/** A selector for a family of the catalog. It throws for a name or label that the agent does not serve. */
export type Select = (suffix: string, ...matchers: string[]) => string;

/** Selectors that also match the dashboard's variables, each on the families that have such a label. */
export function selectorFor(...variables: string[]): Select {
  return (suffix, ...matchers) => {
    const name = `accel_${suffix}`;
    const family = FAMILIES.get(name) ?? FAMILIES.get(name.replace(/_bucket$/, ""));
    if (!family) throw new Error(`${name} is not in the catalog`);
    const labels = [...TARGET_LABELS, ...family.scope.labels, ...(family.labels ?? [])];
    for (const matcher of matchers) {
      if (!labels.includes(matcher.split(/[=!]/)[0] ?? "")) throw new Error(`${name} has no label for ${matcher}`);
    }
    const filters = variables.filter((label) => labels.includes(label)).map((label) => `${label}=~"$${label}"`);
    return `${name}{${[...filters, ...matchers].join(", ")}}`;
  };
}

export function rate(selector: string): string {
  return `rate(${selector}[$__rate_interval])`;
}

/** A count that is 0 only while `witness` shows that something was looked at. Without it there is no data. */
export function countOf(items: string, witness: string): string {
  return `count(${items}) or 0 * count(${witness})`;
}

/** Each pod's part of each device that it was given: a device that two pods share counts half for each. */
export function allocatedShares(own: Select): string {
  const holders = (select: Select): string =>
    `max by (instance, device, uuid, namespace, pod) (${select("allocation_info")})`;
  return `${holders(own)} / on (instance, uuid) group_left () count by (instance, uuid) (${holders(selectorFor("instance"))})`;
}

/** Allocations whose device has stayed under 2% for ten minutes, less those known to have begun since. */
export function idleAllocations(select: Select): string {
  const [allocation, utilization] = [select("allocation_info"), select("utilization_ratio")];
  const idle = `${allocation} and on (instance, uuid) max_over_time(${utilization}[10m]) < 0.02`;
  const recent = `(${allocation} unless ${allocation} offset 10m) and on (instance, uuid) ${utilization} offset 10m`;
  return `max by (instance, device, uuid, namespace, pod) ((${idle}) unless (${recent}))`;
}
