import type { Destination, Effects, View } from "../../toolkit/terminal/app/view.ts";
import type { Area } from "../../toolkit/terminal/grid.ts";
import { WARN } from "../../toolkit/terminal/style.ts";
import { matcher } from "../../toolkit/terminal/widgets/filter.ts";
import type { CopyFormat } from "./copy/formats.ts";
import type { NodeView } from "./data/node.ts";
import { seriesRows } from "./data/statistics.ts";
import type { Tab } from "./data/tabs.ts";
import type { Feed } from "./feeds/feed.ts";
import type { Copy } from "./views/copy-menu.ts";
import { drawFleet, fleetRows } from "./views/fleet.ts";
import { HEADER_ROWS } from "./views/header.ts";
import { HELP } from "./views/help.ts";
import { drawNodeScreen } from "./views/node-screen.ts";
import { drawPlayback } from "./views/playback-bar.ts";
import { initialState, type TopControls, type TopState } from "./views/state.ts";

/** Draws a feed: the list of its nodes, or the one that is open. */
export class TopView implements View<TopState> {
  readonly state: TopState;
  readonly help = HELP;
  readonly headerRows = HEADER_ROWS;
  readonly lastKeys = ["c", "b", "v", "R"];
  private readonly feed: Feed;
  /** The index of the node that is open. Without one, the fleet is shown. */
  private opened: number | undefined;
  /** The nodes as they were at the pause. Sampling goes on, so the charts have no hole afterwards. */
  private paused: NodeView[] | undefined;

  constructor(feed: Feed, tab: Tab) {
    this.feed = feed;
    this.state = initialState(tab);
    this.opened = feed.nodes.length === 1 ? 0 : undefined;
  }

  printedRows(): number {
    return this.opened === undefined ? fleetRows(this.feed.nodes.length) : 0;
  }

  draw(controls: TopControls, whole: Area, effects: Effects | undefined): void {
    const { playback, processes } = this.feed;
    this.bindGeneralKeys(controls);

    let bottom = whole.height;
    if (playback) {
      bottom--;
      drawPlayback(controls, whole.row(bottom), playback);
    }
    if (playback?.damage) {
      bottom--;
      whole.text(0, bottom, `⚠ Recording: ${playback.damage}`, WARN);
    }
    const area = whole.part(0, 0, whole.width, bottom);
    const nodes = this.paused ?? this.feed.nodes;
    const node = this.opened === undefined ? undefined : nodes[this.opened];
    if (node) {
      const copy: Copy = (format, destination) => this.copy(node, format, destination, effects);
      const access = processes && effects && { processes, effects };
      drawNodeScreen(controls, area, node, this.badgesOf([node]), copy, access);
    } else {
      drawFleet(controls, area, nodes, this.badgesOf(nodes), (index) => this.open(index));
    }
  }

  private badgesOf(nodes: readonly NodeView[]): string[] {
    const badges: string[] = [];
    if (nodes.some((node) => node.demo)) badges.push("DEMO");
    if (this.feed.playback) badges.push("REPLAY");
    if (this.paused) badges.push("PAUSED");
    return badges;
  }

  private bindGeneralKeys(controls: TopControls): void {
    const { feed } = this;
    const stopped = feed.playback ? !feed.playback.playing : this.paused;
    controls.key([" ", "p"], () => this.togglePause(), stopped ? "go on" : "pause");
    controls.key("R", () => this.resetEnergy(), "reset energy");
    if (feed.nodes.length > 1 && this.opened !== undefined) controls.key("escape", () => this.open(undefined), "back");
  }

  private togglePause(): void {
    if (this.feed.playback) this.feed.playback.toggle();
    else this.paused = this.paused ? undefined : this.feed.nodes.map((node) => node.frozen());
  }

  private resetEnergy(): void {
    for (const node of this.feed.nodes) node.resetEnergy();
    this.paused = this.paused?.map((node) => (node.energyJoules === undefined ? node : { ...node, energyJoules: 0 }));
  }

  private open(index: number | undefined): void {
    this.opened = index;
    this.state.workload = undefined;
    const node = index === undefined ? undefined : this.feed.nodes[index];
    if (node) this.feed.opened?.(node);
  }

  private copy(node: NodeView, format: CopyFormat, destination: Destination, effects: Effects | undefined): void {
    const { snapshot, history } = node;
    if (!snapshot) {
      effects?.tell(["Nothing is copied while there is no current snapshot", WARN]);
      return;
    }
    const filter = this.state.tab === "table" ? this.state.filters.get("table") : undefined;
    const text = format.render({ snapshot, history, rows: seriesRows(history, matcher(filter)) });
    effects?.deliver({ text, name: format.name, extension: format.extension }, destination);
  }
}
