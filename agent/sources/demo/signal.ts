import type { Signal } from "../../model/demo.ts";

/** Swings around `mean` by at most `swing`. Three unrelated periods keep it from looking like a sine. */
export function wave(mean: number, swing: number, period: number, phase = 0): Signal {
  const terms = [
    { amplitude: 0.7 * swing, speed: (2 * Math.PI) / period },
    { amplitude: 0.2 * swing, speed: (2 * Math.PI * 3.7) / period },
    { amplitude: 0.1 * swing, speed: (2 * Math.PI * 11.3) / period },
  ];
  return {
    at: (seconds) =>
      terms.reduce((sum, { amplitude, speed }) => sum + amplitude * Math.sin(speed * seconds + phase), mean),
    total: (seconds) =>
      terms.reduce(
        (sum, { amplitude, speed }) =>
          sum + (amplitude / speed) * (Math.cos(phase) - Math.cos(speed * seconds + phase)),
        mean * seconds,
      ),
  };
}

/** `high` for the first `length` seconds of each `period`, and `low` for the rest. */
export function pulse(low: number, high: number, length: number, period: number): Signal {
  return {
    at: (seconds) => (seconds % period < length ? high : low),
    total: (seconds) =>
      low * seconds + (high - low) * (Math.floor(seconds / period) * length + Math.min(seconds % period, length)),
  };
}

export function steady(value: number): Signal {
  return { at: () => value, total: (seconds) => value * seconds };
}

export function scaled(signal: Signal, factor: number): Signal {
  return { at: (seconds) => factor * signal.at(seconds), total: (seconds) => factor * signal.total(seconds) };
}

export function rounded(value: number, decimals = 3): number {
  return Math.round(value * 10 ** decimals) / 10 ** decimals;
}
