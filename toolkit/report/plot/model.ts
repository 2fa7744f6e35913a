export interface Axis {
  label?: string;
  /**
   * Where the ticks fall; `linear` when left out. `bytes` and `seconds` are linear too, with ticks at round sizes and
   * durations. A logarithmic axis becomes linear when its values are too close together to need it.
   */
  scale?: "linear" | "bytes" | "seconds" | "log2" | "log10";
  /** Writes a tick's value. Without it, the scale decides. */
  format?(value: number): string;
  /** The axis reaches at least this far, as an axis of shares should reach 1. */
  reach?: number;
}

export interface Point<X> {
  x: X;
  /** A point without a value is not drawn, and leaves a gap in a line. */
  y: number | undefined;
  /** The ends of an interval around `y`, which is drawn as a whisker. */
  low?: number;
  high?: number;
  /** What pointing at the mark shows, in place of its bare value. */
  note?: string;
}

export interface Series<X> {
  name: string;
  points: readonly Point<X>[];
}

interface PlotFrame {
  title: string;
  y: Axis;
  /** A dashed line across the plot, such as an objective or a capacity. */
  threshold?: { value: number; label: string };
}

export interface NumericPlot extends PlotFrame {
  /**
   * `lines` joins a few marked points, in their order. `time-series` joins any number of unmarked points, in order of
   * x, and keeps every peak and gap when it has to thin them. `scatter` joins nothing.
   */
  kind: "lines" | "time-series" | "scatter";
  x: Axis;
  series: readonly Series<number>[];
}

export interface BarPlot extends PlotFrame {
  /** Each x names a group, in which the series' bars stand side by side, or on top of each other. */
  kind: "bars" | "stacked-bars";
  series: readonly Series<string>[];
}

export type Plot = NumericPlot | BarPlot;

export type KnownPoint<X> = Point<X> & { y: number };

export function isKnown<X>(point: Point<X>): point is KnownPoint<X> {
  return Number.isFinite(point.y) && (typeof point.x !== "number" || Number.isFinite(point.x));
}

export function hasPoints(plot: Plot): boolean {
  return plot.series.some((series) => series.points.some((point: Point<unknown>) => isKnown(point)));
}
