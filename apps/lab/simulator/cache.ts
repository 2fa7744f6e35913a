export const BLOCK_TOKENS = 16;

/** A block is known by all the words up to its end, as in vLLM. The last token is always computed. */
export function blocksOf(words: readonly string[]): number[] {
  const blocks: number[] = [];
  let high = 0;
  let low = 0;
  for (let at = 0; at < words.length - 1; at++) {
    const word = words[at] ?? "";
    for (let letter = 0; letter < word.length; letter++) {
      high = Math.imul(high ^ word.charCodeAt(letter), 0x01000193);
      low = (Math.imul(low, 31) + word.charCodeAt(letter)) | 0;
    }
    if ((at + 1) % BLOCK_TOKENS === 0) blocks.push((high >>> 0) * 2 ** 20 + (low & 0xfffff));
  }
  return blocks;
}

/** Prompt blocks that no request holds: on the device while there is room, then on the host, oldest out first. */
export class PrefixCache {
  offloaded = 0;
  onboarded = 0;
  readonly #device = new Set<number>();
  readonly #host = new Set<number>();
  readonly #hostBlocks: number;

  constructor(hostTokens: number) {
    this.#hostBlocks = Math.floor(hostTokens / BLOCK_TOKENS);
  }

  /** Hands the leading blocks that it has to a request, and says how many tokens they hold. */
  take(blocks: readonly number[]): number {
    let found = 0;
    for (const block of blocks) {
      if (this.#host.delete(block)) this.onboarded++;
      else if (!this.#device.delete(block)) break;
      found++;
    }
    return found * BLOCK_TOKENS;
  }

  /** The end of a prompt goes first, since it is of no use without the start. */
  release(blocks: readonly number[]): void {
    for (const block of blocks.toReversed()) this.#device.add(block);
  }

  shrinkTo(tokens: number): void {
    const room = Math.max(0, Math.floor(tokens / BLOCK_TOKENS));
    if (this.#device.size <= room) return;
    for (const block of this.#device) {
      if (this.#device.size <= room) break;
      this.#device.delete(block);
      if (this.#hostBlocks === 0) continue;
      this.#host.add(block);
      this.offloaded++;
    }
    for (const block of this.#host) {
      if (this.#host.size <= this.#hostBlocks) break;
      this.#host.delete(block);
    }
  }
}
