export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** The `index`th of `count` equal parts of a length, as a start and a size. */
export function share(length: number, index: number, count: number): [number, number] {
  const start = Math.round((length * index) / count);
  return [start, Math.round((length * (index + 1)) / count) - start];
}
