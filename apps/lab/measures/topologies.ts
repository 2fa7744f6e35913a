export interface Topologies {
  baseline?: string;
  disaggregated?: string;
  /** The decode engine without its sidecar: it computes the prompt itself. */
  direct?: string;
  /** Through the sidecar, but without remote prefill. */
  sidecar?: string;
}

/** Nothing but its name tells what kind of deployment a target is. */
export function topologiesOf(targets: readonly string[]): Topologies {
  const disaggregated = targets.find((name) => /^(disagg|pd$|p-d$|split)/i.test(name));
  const others = targets.filter((name) => name !== disaggregated);
  const direct = others.find((name) => /^(decode|direct)/i.test(name));
  const sidecar = others.find((name) => /^sidecar/i.test(name));
  const rest = others.filter((name) => name !== direct && name !== sidecar);
  return { baseline: rest.find((name) => /^(base|agg|mono)/i.test(name)) ?? rest[0], disaggregated, direct, sidecar };
}
