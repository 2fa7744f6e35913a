import { createHash } from "node:crypto";

/** Uniform in [0, 1). */
export type Random = () => number;

/** A stream that depends only on its key (Doty-Humphrey's Small Fast Counter, seeded by a hash). */
export function randomFor(...key: (string | number)[]): Random {
  const digest = createHash("sha256").update(JSON.stringify(key)).digest();
  let [a = 0, b = 0, c = 0, counter = 0] = [0, 4, 8, 12].map((offset) => digest.readInt32LE(offset));
  return () => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  };
}

/** The offsets of Poisson arrivals, given their number: the offered rate is then exact. */
export function arrivals(random: Random, count: number, spanMs: number): number[] {
  return Array.from({ length: count }, () => random() * spanMs).sort((a, b) => a - b);
}
