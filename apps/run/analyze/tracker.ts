import type { MeasuredFigure, Values } from "./figures.ts";
import type { Measure } from "./measures.ts";

/** A node that starts short jobs all day must not fill the memory. */
export const MAX_SUBJECTS = 1000;

/** A device, an engine or a job, with its figures. */
export interface Row {
  /** What it is called in sentences and tables. */
  name: string;
  /** The time in which it was seen. */
  seconds: number;
  values: Values;
}

interface Entry<Subject> {
  latest: Subject;
  lastStep: number;
  seconds: number;
  measures: Measure<Subject>[];
}

/** Works out the figures of every subject of one kind. */
export class Tracker<Subject> {
  isFull = false;
  private readonly figures: readonly MeasuredFigure<Subject>[];
  private readonly entries = new Map<string, Entry<Subject>>();
  private step = 0;
  private seconds: number | undefined;

  constructor(figures: readonly MeasuredFigure<Subject>[]) {
    this.figures = figures;
  }

  /** Starts a snapshot that came `seconds` after the one before. Without them, the two are not joined. */
  advance(seconds: number | undefined): void {
    this.step++;
    this.seconds = seconds;
  }

  latest(id: string): Subject | undefined {
    return this.entries.get(id)?.latest;
  }

  add(id: string, subject: Subject): void {
    let entry = this.entries.get(id);
    if (!entry) {
      this.isFull = this.entries.size === MAX_SUBJECTS;
      if (this.isFull) return;
      entry = { latest: subject, lastStep: -1, seconds: 0, measures: this.figures.map(({ measure }) => measure()) };
      this.entries.set(id, entry);
    }
    const seconds = entry.lastStep === this.step - 1 ? this.seconds : undefined;
    const before = seconds === undefined ? undefined : entry.latest;
    for (const measure of entry.measures) measure.add(subject, before, seconds ?? 0);
    entry.seconds += seconds ?? 0;
    entry.latest = subject;
    entry.lastStep = this.step;
  }

  rows<Names>(namesOf: (latest: Subject, id: string) => Names): (Names & Omit<Row, "name">)[] {
    return [...this.entries].map(([id, { latest, seconds, measures }]) => ({
      ...namesOf(latest, id),
      seconds,
      values: Object.fromEntries(this.figures.map(({ key }, index) => [key, measures[index]?.value()])),
    }));
  }
}
