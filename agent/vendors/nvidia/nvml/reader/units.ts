// From the driver's units to base units. A value that cannot be true is absent.

export function scaled(value: number | undefined, factor: number): number | undefined {
  return value === undefined || value < 0 ? undefined : Math.round(value * factor);
}

export function divided(value: number | undefined, divisor: number): number | undefined {
  return value === undefined ? undefined : value / divisor;
}

export function atMost(value: number | undefined, most: number): number | undefined {
  return value !== undefined && value <= most ? value : undefined;
}

/** GPM divides counters that were read at slightly different times, so a full lane can come out just over 100. */
export function ratio(percent: number | undefined): number | undefined {
  if (percent === undefined || percent < 0 || percent > 110) return undefined;
  return Math.round(Math.min(percent, 100) * 1e4) / 1e6;
}

/** Drivers answer 0 for a sensor that is not fitted. */
export function celsius(degrees: number | undefined): number | undefined {
  return atMost(degrees, 200) || undefined;
}

export function flag(value: number | undefined): boolean | undefined {
  return value === undefined ? undefined : value !== 0;
}
