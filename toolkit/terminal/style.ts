/** An ink, or'ed with any of the attributes. The theme decides what an ink looks like. */
export type Style = number;

export const TEXT = 0;
export const MUTED = 1;
/** Borders and the empty part of a meter. */
export const FAINT = 2;
export const ACCENT = 3;
export const GOOD = 4;
export const WARN = 5;
export const BAD = 6;
export const FIRST_HUE = 7;
export const HUE_COUNT = 10;

export const INK_MASK = 31;
export const BOLD = 32;
export const INVERSE = 64;

/** One of the colours that tell series and workloads apart. */
export function hue(index: number): Style {
  return FIRST_HUE + (index % HUE_COUNT);
}

export type Span = readonly [text: string, style?: Style];
export type Line = readonly Span[];
