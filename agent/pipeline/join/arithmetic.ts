// Arithmetic on readings that may be absent.

/** Absent only when both are. */
export function plus(sum: number | undefined, more: number | undefined): number | undefined {
  return more === undefined ? sum : (sum ?? 0) + more;
}

export function times(value: number | undefined, factor: number | undefined): number | undefined {
  return value === undefined || factor === undefined ? undefined : value * factor;
}

export function minus(value: number | undefined, less: number | undefined): number | undefined {
  return value === undefined || less === undefined ? undefined : value - less;
}

export function per(value: number | undefined, divisor: number | undefined): number | undefined {
  return value === undefined || !divisor ? undefined : value / divisor;
}
