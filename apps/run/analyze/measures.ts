// Ways to reduce the readings of one subject, such as a device, to a figure. None of them keeps the readings.
import { larger, Mean } from "../usage/mean.ts";

export interface Measure<Subject> {
  /** `before` is the subject in the snapshot before. It is absent at the start, and after a gap or a restart. */
  add(now: Subject, before: Subject | undefined, seconds: number): void;
  value(): number | undefined;
}

type Read<Subject> = (subject: Subject) => number | undefined;

/** A mean over time, in which two readings share the time between them. */
export function mean<Subject>(read: Read<Subject>): () => Measure<Subject> {
  return () => {
    const average = new Mean();
    let latest: number | undefined;
    return {
      add(now, before, seconds) {
        latest = read(now) ?? latest;
        if (!before) return;
        average.add(read(before), seconds / 2);
        average.add(read(now), seconds / 2);
      },
      value: () => average.value ?? latest,
    };
  };
}

export function peak<Subject>(read: Read<Subject>): () => Measure<Subject> {
  return () => {
    let most: number | undefined;
    return {
      add(now) {
        most = larger(most, read(now));
      },
      value: () => most,
    };
  };
}

/** Absent when either reading is, and when the counter fell because its owner restarted. */
function riseOf<Subject>(read: Read<Subject>, now: Subject, before: Subject | undefined): number | undefined {
  const from = before && read(before);
  const to = read(now);
  return from === undefined || to === undefined || to < from ? undefined : to - from;
}

export function rise<Subject>(read: Read<Subject>): () => Measure<Subject> {
  return () => {
    let total: number | undefined;
    return {
      add(now, before) {
        const step = riseOf(read, now, before);
        if (step !== undefined) total = (total ?? 0) + step;
      },
      value: () => total,
    };
  };
}

/** The rise of one counter for each unit of another, over only the time in which both are known. */
export function ratio<Subject>(top: Read<Subject>, bottom: Read<Subject>): () => Measure<Subject> {
  return () => {
    let topTotal = 0;
    let bottomTotal = 0;
    return {
      add(now, before) {
        const topStep = riseOf(top, now, before);
        const bottomStep = riseOf(bottom, now, before);
        if (topStep === undefined || bottomStep === undefined) return;
        topTotal += topStep;
        bottomTotal += bottomStep;
      },
      value: () => (bottomTotal > 0 ? topTotal / bottomTotal : undefined),
    };
  };
}
