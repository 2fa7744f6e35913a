import type { Clock } from "../../../common/clock.ts";
import type { Recording } from "../../../toolkit/clients/recording/reader.ts";
import { MAX_SAMPLES } from "../data/history.ts";
import { Node } from "../data/node.ts";
import type { Feed, Playback } from "./feed.ts";

const TICK_MS = 100;
const SLOWEST = 0.25;
const FASTEST = 64;

export class Replay implements Feed, Playback {
  readonly nodes: Node[];
  readonly duration: number;
  position = 0;
  speed = 1;
  playing = true;
  private readonly recording: Recording;
  private readonly clock: Clock;
  private node: Node;
  private shown = 0;
  /** The position of the last snapshot that could be read. */
  private lastRead = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(recording: Recording, name: string, windowMs: number, clock: Clock) {
    this.recording = recording;
    this.clock = clock;
    this.duration = recording.elapsed(recording.length - 1);
    this.node = new Node(name, windowMs);
    this.nodes = [this.node];
    this.seek(0);
  }

  get playback(): Playback {
    return this;
  }

  get damage(): string | undefined {
    return this.recording.damage;
  }

  async start(changed: () => void): Promise<void> {
    let before = this.clock.now();
    this.timer = setInterval(() => {
      // Time spent suspended is not played.
      const passed = Math.min(this.clock.now() - before, 10 * TICK_MS);
      before = this.clock.now();
      if (!this.playing) return;
      const shown = this.shown;
      this.position = Math.min(this.duration, this.position + passed * this.speed);
      while (this.recording.elapsed(this.shown + 1) <= this.position) this.show(this.shown + 1);
      this.playing = this.position < this.duration;
      if (this.shown !== shown || !this.playing) changed();
    }, TICK_MS);
  }

  /** Ends on the last snapshot that can be read. */
  async settle(): Promise<void> {
    this.playing = false;
    this.jumpTo(this.lastReadable(this.recording.length - 1));
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.recording.close();
  }

  toggle(): void {
    this.playing = !this.playing;
    if (this.playing && this.position >= this.duration) this.seek(0);
  }

  seek(position: number): void {
    const bounded = Math.max(0, Math.min(this.duration, position));
    this.jumpTo(this.recording.indexAt(bounded));
    this.position = bounded;
  }

  step(snapshots: number): void {
    this.playing = false;
    const index = Math.max(0, Math.min(this.recording.length - 1, this.shown + snapshots));
    if (index === this.shown + 1) this.show(index);
    else this.jumpTo(index);
    this.position = this.recording.elapsed(index);
  }

  changeSpeed(factor: number): void {
    this.speed = Math.max(SLOWEST, Math.min(FASTEST, this.speed * factor));
  }

  *eachStep(): Generator<void> {
    yield;
    while (this.shown < this.recording.length - 1) yield this.step(1);
  }

  private lastReadable(from: number): number {
    let index = from;
    while (index > 0 && !this.recording.snapshot(index)) index--;
    return index;
  }

  private show(index: number): void {
    this.shown = index;
    const snapshot = this.recording.snapshot(index);
    const elapsed = this.recording.elapsed(index);
    if (snapshot) {
      this.node.add(snapshot);
      this.lastRead = elapsed;
    } else this.node.lose(this.damage ?? "", elapsed - this.lastRead);
  }

  /** Starts the node afresh, with the window before that snapshot as its history. */
  private jumpTo(index: number): void {
    const { recording } = this;
    const { address, history } = this.node;
    this.node = new Node(address, history.windowMs);
    this.nodes[0] = this.node;
    const first = recording.snapshot(0);
    if (first) this.node.countEnergy(first);
    this.show(index);
    this.position = recording.elapsed(index);
    const from = recording.indexAt(this.position - history.windowMs);
    const stride = Math.ceil((index - from) / MAX_SAMPLES);
    const earlier = Array.from({ length: Math.ceil((index - from) / stride) }, (_, step) => from + step * stride);
    this.node.backfill(earlier.flatMap((one) => recording.snapshot(one) ?? []));
  }
}
