import type { Series } from "../../../toolkit/terminal/charts/scale.ts";
import type { Kind } from "./kinds.ts";
import type { Readings, Subject } from "./readings.ts";

export const MAX_SAMPLES = 600;
export const MAX_SERIES = 10_000;

/** One series of one subject. */
export interface Track {
  kind: Kind;
  /** A ring beside the history's times. NaN is absent. */
  values: Float32Array;
  /** Rings of the lowest and the highest reading that each sample has replaced, so that a short peak still counts. */
  thinned?: { lows: Float32Array; highs: Float32Array };
  /** The latest reading, in full precision. */
  now: number | undefined;
  lastSeen: number;
}

export interface Tracked {
  subject: Subject;
  /** By `Kind.id`. */
  tracks: Map<string, Track>;
}

function keepExtremes(track: Track, slot: number): void {
  const value = track.values[slot] ?? Number.NaN;
  if (Number.isNaN(value)) return;
  const ring = (filling: number): Float32Array => new Float32Array(track.values.length).fill(filling);
  track.thinned ??= { lows: ring(Number.POSITIVE_INFINITY), highs: ring(Number.NEGATIVE_INFINITY) };
  const { lows, highs } = track.thinned;
  lows[slot] = Math.min(lows[slot] ?? value, value);
  highs[slot] = Math.max(highs[slot] ?? value, value);
}

function forgetExtremes({ thinned }: Track, slot: number): void {
  if (!thinned) return;
  thinned.lows[slot] = Number.POSITIVE_INFINITY;
  thinned.highs[slot] = Number.NEGATIVE_INFINITY;
}

function copyOf(track: Track): Track {
  const thinned = track.thinned && { lows: track.thinned.lows.slice(), highs: track.thinned.highs.slice() };
  return { ...track, values: track.values.slice(), thinned };
}

/** The last `windowMs` of every series of one node, in rings of a fixed size. */
export class History {
  readonly windowMs: number;
  /** By `Subject.id`. A series is here from its first reading until it has had none for a whole window. */
  readonly subjects = new Map<string, Tracked>();
  /** Readings of the last snapshot that found no room. */
  leftOut = 0;
  private readonly times: Float64Array;
  private readonly spacing: number;
  private added = 0;
  private series = 0;
  private endsInGap = false;

  constructor(windowMs: number, intervalMs: number) {
    const samples = Math.max(8, Math.min(MAX_SAMPLES, Math.ceil((2 * windowMs) / intervalMs) || 0));
    this.windowMs = windowMs;
    this.spacing = windowMs / samples;
    this.times = new Float64Array(samples + 3);
  }

  /** The time of the newest sample. */
  get end(): number {
    return this.timeOf(this.added - 1);
  }

  /** How far back the samples reach. */
  get reachMs(): number {
    return this.end - this.timeOf(Math.max(0, this.added - this.times.length));
  }

  private timeOf(sample: number): number {
    return this.times[sample % this.times.length] ?? Number.NEGATIVE_INFINITY;
  }

  /** With no readings, it makes a gap in every series, which takes one sample however long it lasts. */
  add(time: number, all: readonly Readings[]): void {
    // A long window keeps fewer samples than it is given: the newest stands in until it is far enough from the last.
    const close = this.end - this.timeOf(this.added - 2) < this.spacing;
    const gap = all.length === 0;
    const replaces = gap ? this.endsInGap : close && !this.endsInGap;
    if (!replaces) this.added++;
    this.endsInGap = gap;
    const slot = (this.added - 1) % this.times.length;
    this.times[slot] = time;
    this.clear(slot, time - this.windowMs, replaces);
    this.leftOut = 0;
    for (const { subject, values } of all) {
      for (const [kind, value] of values) {
        if (value === undefined || !Number.isFinite(Math.fround(value))) continue;
        const track = this.trackFor(subject, kind);
        if (!track) continue;
        track.values[slot] = value;
        track.now = value;
        track.lastSeen = time;
      }
    }
  }

  private clear(slot: number, oldest: number, replaces: boolean): void {
    for (const [id, { tracks }] of this.subjects) {
      for (const track of tracks.values()) {
        if (replaces) keepExtremes(track, slot);
        else forgetExtremes(track, slot);
        track.values[slot] = Number.NaN;
        track.now = undefined;
        if (track.lastSeen < oldest && tracks.delete(track.kind.id)) this.series--;
      }
      if (tracks.size === 0) this.subjects.delete(id);
    }
  }

  private trackFor(subject: Subject, kind: Kind): Track | undefined {
    let tracked = this.subjects.get(subject.id);
    let track = tracked?.tracks.get(kind.id);
    if (!track && this.series >= MAX_SERIES) {
      this.leftOut++;
      return undefined;
    }
    if (!tracked) {
      tracked = { subject, tracks: new Map() };
      this.subjects.set(subject.id, tracked);
    }
    if (!track) {
      track = { kind, values: new Float32Array(this.times.length).fill(Number.NaN), now: undefined, lastSeen: 0 };
      tracked.tracks.set(kind.id, track);
      this.series++;
    }
    tracked.subject = subject;
    return track;
  }

  /** Visits the window's samples, oldest first, with their age in milliseconds. An absent value is NaN. */
  each(track: Track, visit: (value: number, age: number) => void): void {
    const { end, times } = this;
    for (let sample = Math.max(0, this.added - times.length); sample < this.added; sample++) {
      const age = end - this.timeOf(sample);
      if (age <= this.windowMs) visit(track.values[sample % times.length] ?? Number.NaN, age);
    }
  }

  /** A track in the form that charts take. */
  seriesOf(track: Track): Series {
    return { label: track.kind.label, unit: track.kind.unit, now: track.now, each: (visit) => this.each(track, visit) };
  }

  /** The readings in the window. */
  valuesOf(track: Track): number[] {
    const values: number[] = [];
    this.each(track, (value) => {
      if (!Number.isNaN(value)) values.push(value);
    });
    return values;
  }

  /** The lowest and highest of the window's readings that were not kept as samples. */
  thinnedExtremesOf(track: Track): number[] {
    if (!track.thinned) return [];
    const { lows, highs } = track.thinned;
    return [lows, highs].flatMap((values) => this.valuesOf({ ...track, values })).filter(Number.isFinite);
  }

  /** A copy that later samples do not change. */
  frozen(): History {
    const subjects = new Map<string, Tracked>();
    for (const [id, { subject, tracks }] of this.subjects) {
      const copies = [...tracks].map(([key, track]) => [key, copyOf(track)] as const);
      subjects.set(id, { subject, tracks: new Map(copies) });
    }
    return Object.assign(new History(this.windowMs, this.windowMs), this, { subjects, times: this.times.slice() });
  }
}
