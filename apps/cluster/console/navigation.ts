// The bar of sections and views, and the keys that move between them.
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { cycled } from "../../../toolkit/terminal/state.ts";
import { ACCENT, BOLD, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { lineWidth } from "../../../toolkit/terminal/text.ts";
import { drawTabs } from "../../../toolkit/terminal/widgets/tabs.ts";
import {
  SECTION_NAMES,
  type SectionName,
  sectionOf,
  VIEW_NAMES,
  type ViewName,
  viewsOf,
} from "../views/parts/names.ts";
import type { Scene } from "../views/parts/scene.ts";
import { type ConsoleControls, show } from "../views/parts/state.ts";

/** Most clusters have no ai-rm, and so no use for its view. */
function offered(views: readonly ViewName[], { picture, state }: Scene): ViewName[] {
  return views.filter((view) => view !== "airm" || picture.airm !== undefined || state.view === view);
}

function goTo({ state }: Scene, view: ViewName): void {
  state.trail = [];
  show(state, { view });
}

function selectSection(scene: Scene, section: SectionName): void {
  const { state } = scene;
  const views = offered(viewsOf(section), scene);
  const first = state.lastViews.get(section) ?? views[0] ?? state.view;
  goTo(scene, section === sectionOf(state.view) ? cycled(views, state.view) : first);
}

/** Returns the number of rows that it took. In an area without rows it only binds the keys. */
export function drawNavigation(controls: ConsoleControls, area: Area, scene: Scene): number {
  const { state } = scene;
  const current = sectionOf(state.view);
  const select = (section: SectionName): void => selectSection(scene, section);
  const end = drawTabs(controls, area.row(0), { tabs: SECTION_NAMES, current, select });
  controls.key(["right", "l"], () => goTo(scene, cycled(offered(VIEW_NAMES, scene), state.view)));
  controls.key(["left", "h"], () => goTo(scene, cycled(offered(VIEW_NAMES, scene), state.view, -1)));

  const views = offered(viewsOf(current), scene);
  if (views.length < 2) return Math.min(1, area.height);
  const labelOf = (view: ViewName): Line => [
    view === state.view ? [` ▸${view} `, ACCENT | BOLD] : [`  ${view} `, MUTED],
  ];
  const fitsBeside = end + 4 + lineWidth(views.flatMap(labelOf)) <= area.width;
  let x = fitsBeside ? end + 4 : 0;
  for (const view of views) x = controls.button(area, x, fitsBeside ? 0 : 1, labelOf(view), () => goTo(scene, view));
  return Math.min(fitsBeside ? 1 : 2, area.height);
}
