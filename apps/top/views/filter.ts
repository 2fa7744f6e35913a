import { ACCENT, BOLD, INVERSE, type Line } from "../../../toolkit/terminal/style.ts";
import type { ViewState } from "../state.ts";
import type { Controls } from "./controls.ts";

const MAX_FILTER_LENGTH = 64;

/** Passes text that holds every word of the filter, in any case. */
export function matcher(filter = ""): (text: string) => boolean {
  const words = filter.toLowerCase().split(" ").filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

export function filterLine({ filters, tab, typing }: ViewState): Line {
  if (!typing && !filters[tab]) return [];
  return [[`/${filters[tab] ?? ""}`, ACCENT | BOLD], typing ? ["_", ACCENT | INVERSE] : [""], ["  "]];
}

/** Binds `/` for this tab's filter. While it is being typed, every key is text. */
export function bindFilter(controls: Controls): void {
  const { state } = controls;
  const text = state.filters[state.tab] ?? "";
  const set = (filter: string, typing: boolean) => (): void => {
    state.filters[state.tab] = filter;
    state.typing = typing;
  };
  if (state.typing) {
    controls.takeOver();
    controls.editing = true;
    controls.key("enter", set(text, false), "keep");
    controls.key("backspace", set([...text].slice(0, -1).join(""), true));
    if (text.length < MAX_FILTER_LENGTH) controls.typed = (character) => set(text + character, true)();
  } else controls.key("/", set(text, true), "filter");
  if (state.typing || text !== "") controls.key("escape", set("", false), "clear");
}
