import { Grid } from "../../toolkit/terminal/grid.ts";
import type { Input } from "../../toolkit/terminal/input.ts";
import { type Span, WARN } from "../../toolkit/terminal/style.ts";
import type { CopyFormat, Destination } from "./copy/formats.ts";
import type { NodeView } from "./data/node.ts";
import { seriesRows } from "./data/statistics.ts";
import type { Feed } from "./feeds/feed.ts";
import type { Tab } from "./settings.ts";
import { initialState, type ViewState } from "./state.ts";
import { drawKeyBar, drawPlayback } from "./views/bars.ts";
import { Controls } from "./views/controls.ts";
import { matcher } from "./views/filter.ts";
import { drawFleet } from "./views/fleet.ts";
import { belowHeader } from "./views/header.ts";
import { drawHelp } from "./views/help.ts";
import { drawNodeScreen } from "./views/node-screen.ts";

/** What keys do outside the frame. */
export interface Effects {
  quit(): void;
  nextTheme(): void;
  deliver(text: string, format: CopyFormat, destination: Destination): void;
}

/** Turns a feed and a person's input into frames. It does no I/O. */
export class App {
  /** The outcome of the last action, shown above the key bar. */
  message: Span | undefined;
  private readonly feed: Feed;
  private readonly effects: Effects | undefined;
  private readonly state: ViewState;
  private controls: Controls;
  private grid = new Grid(0, 0);
  /** Input has had an effect since the last frame. */
  private changed = false;
  private pasting = false;
  /** `undefined` shows the fleet. */
  private opened: number | undefined;
  /** The nodes as they were at the pause. Sampling goes on, so the charts have no hole afterwards. */
  private paused: NodeView[] | undefined;

  /** Without effects nobody can press a key, and frames have no key bar. */
  constructor(feed: Feed, tab: Tab, effects?: Effects) {
    this.feed = feed;
    this.effects = effects;
    this.state = initialState(tab);
    this.controls = new Controls(this.state);
    this.opened = feed.nodes.length === 1 ? 0 : undefined;
  }

  handle(input: Input): void {
    const key = input.type === "key" ? input.key : undefined;
    if (key === "paste" || key === "pasted") this.pasting = key === "paste";
    // Pasted text is for the filter, and must not be taken for commands.
    if (this.pasting && !(this.state.typing && key?.length === 1)) return;
    // Each key acts on the frame that the key before it led to.
    if (this.changed) this.draw(this.grid.width, this.grid.height);
    this.changed = this.controls.handle(input);
  }

  /** The grid is used again for the next frame. */
  draw(width: number, height: number): Grid {
    if (this.grid.width !== width || this.grid.height !== height) this.grid = new Grid(width, height);
    const screen = this.grid.cleared();
    const { state, effects } = this;
    const { playback } = this.feed;
    const controls = new Controls(state);
    this.controls = controls;
    this.changed = false;
    this.bindGeneralKeys(controls);

    let bottom = height - (effects ? 1 : 0);
    if (playback) drawPlayback(controls, screen.row(--bottom), playback);
    if (playback?.damage) screen.text(0, --bottom, `⚠ Recording: ${playback.damage}`, WARN);
    const area = screen.part(0, 0, width, bottom);
    const nodes = this.paused ?? this.feed.nodes;
    const node = this.opened === undefined ? undefined : nodes[this.opened];
    const demo = (node ? [node] : nodes).some((it) => it.demo);
    const badges = [demo && "DEMO", playback && "REPLAY", this.paused && "PAUSED"].filter(
      (it) => typeof it === "string",
    );
    if (node)
      drawNodeScreen(controls, area, node, badges, (format, destination) => this.copy(node, format, destination));
    else drawFleet(controls, area, nodes, badges, (index) => this.open(index));
    if (state.overlay === "help") drawHelp(controls, belowHeader(area));

    if (this.message) {
      area.row(bottom - 1).erase();
      area.line(0, bottom - 1, [this.message]);
    }
    // The field goes away with its node's snapshot.
    state.typing = controls.editing;
    if (effects && !state.typing) controls.key(["q", "Q"], effects.quit, "quit");
    if (effects) drawKeyBar(controls, screen.row(height - 1));
    return this.grid;
  }

  private bindGeneralKeys(controls: Controls): void {
    const { feed, state } = this;
    const showHelp = (): void => {
      state.overlay = "help";
    };
    const stopped = feed.playback ? !feed.playback.playing : this.paused;
    controls.key("?", showHelp, "help");
    controls.key([" ", "p"], () => this.togglePause(), stopped ? "go on" : "pause");
    controls.key("R", () => this.resetEnergy(), "reset energy");
    controls.key("C", () => this.effects?.nextTheme());
    if (feed.nodes.length > 1 && this.opened !== undefined) controls.key("escape", () => this.open(undefined), "back");
  }

  private togglePause(): void {
    if (this.feed.playback) this.feed.playback.toggle();
    else this.paused = this.paused ? undefined : this.feed.nodes.map((node) => node.frozen());
  }

  private resetEnergy(): void {
    for (const node of this.feed.nodes) node.resetEnergy();
    this.paused &&= this.paused.map((node) => ({ ...node, energyJoules: node.energyJoules && 0 }));
  }

  private open(index: number | undefined): void {
    this.opened = index;
    this.state.workload = undefined;
    const node = index === undefined ? undefined : this.feed.nodes[index];
    if (node) this.feed.opened?.(node);
  }

  private copy({ snapshot, history }: NodeView, format: CopyFormat, destination: Destination): void {
    if (!snapshot) {
      this.message = ["Nothing is copied while there is no current snapshot", WARN];
      return;
    }
    const filter = this.state.tab === "table" ? this.state.filters.table : undefined;
    this.effects?.deliver(
      format.render({ snapshot, history, rows: seriesRows(history, matcher(filter)) }),
      format,
      destination,
    );
  }
}
