import type { Point } from "../../../toolkit/report/plot/model.ts";

const MAX_SLOTS = 600;

interface Slot {
  seconds: number;
  sum: number;
  count: number;
  /** Readings are missing somewhere between the start of this slot and that of the next. */
  breaks: boolean;
}

/** A line for a plot, in bounded memory: as it grows, each point becomes the mean of a longer time. */
export class Curve {
  private slots: Slot[] = [];
  private slotSeconds = 0.01;

  add(seconds: number, value: number | undefined, followsGap: boolean): void {
    const last = this.slots.at(-1);
    if (last && (followsGap || value === undefined)) last.breaks = true;
    if (value === undefined) return;
    this.merge({ seconds, sum: value, count: 1, breaks: false });
    while (this.slots.length > MAX_SLOTS) {
      const finer = this.slots;
      this.slots = [];
      this.slotSeconds *= 2;
      for (const slot of finer) this.merge(slot);
    }
  }

  points(): Point<number>[] {
    return this.slots.flatMap(({ seconds, sum, count, breaks }) => {
      const point = { x: seconds, y: sum / count };
      return breaks ? [point, { x: seconds, y: undefined }] : [point];
    });
  }

  private merge(slot: Slot): void {
    const last = this.slots.at(-1);
    if (!last || slot.seconds - last.seconds >= this.slotSeconds) {
      this.slots.push(slot);
      return;
    }
    last.sum += slot.sum;
    last.count += slot.count;
    last.breaks ||= slot.breaks;
  }
}
