import type { NvLinkState } from "../../../model/device.ts";

/** Tells the NVLinks of one GPU that have gone down from those that were never up, and so may be unconnected. */
export class LinksSeen {
  /** The links that are down now although they have been up, or `undefined` when there is none. */
  lost: number[] | undefined;
  readonly #seenUp = new Set<number>();

  follow(states: readonly NvLinkState[] | undefined, isPartitioned: boolean): void {
    // The driver turns the links off in MIG mode.
    if (isPartitioned) this.#seenUp.clear();
    const lost: number[] = [];
    states?.forEach((state, link) => {
      if (state === "up" || state === "asleep") this.#seenUp.add(link);
      else if (state === "down" && this.#seenUp.has(link)) lost.push(link);
    });
    this.lost = lost.length > 0 ? lost : undefined;
  }
}
