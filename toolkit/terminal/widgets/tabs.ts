import type { Controls } from "../controls.ts";
import type { Area } from "../grid.ts";
import { cycled } from "../state.ts";
import { ACCENT, BOLD, FAINT, INVERSE, type Line } from "../style.ts";
import { lineWidth } from "../text.ts";

export interface TabBar<Tab extends string> {
  /** At most nine, as each has a digit. A tab is labelled with its name, capitalised. */
  tabs: readonly Tab[];
  current: Tab;
  select(tab: Tab): void;
}

interface Spacing {
  margin: string;
  gap: number;
  named: boolean;
}

const DIGITS_ONLY: Spacing = { margin: "", gap: 1, named: false };
const ROOMIER: readonly Spacing[] = [
  { margin: " ", gap: 0, named: true },
  { margin: "", gap: 1, named: true },
];

/** Draws the tabs on a rule, binds digits, arrows and clicks to them, and returns the column after the last. */
export function drawTabs<Tab extends string>(controls: Controls, row: Area, bar: TabBar<Tab>): number {
  const { tabs, current, select } = bar;
  const labelOf = (tab: Tab, { margin, named }: Spacing): Line => {
    const digit = tabs.indexOf(tab) + 1;
    const name = tab.charAt(0).toUpperCase() + tab.slice(1);
    if (tab === current) return [[`[${digit} ${name}]`, ACCENT | BOLD | INVERSE]];
    return [[`${margin}${digit}`, ACCENT], [named ? ` ${name}${margin}` : margin]];
  };
  const fits = (spacing: Spacing): boolean =>
    lineWidth(tabs.flatMap((tab) => labelOf(tab, spacing))) + spacing.gap * (tabs.length - 1) <= row.width;
  const spacing = ROOMIER.find(fits) ?? DIGITS_ONLY;

  let end = -spacing.gap;
  for (const [index, tab] of tabs.entries()) {
    end = controls.button(row, end + spacing.gap, 0, labelOf(tab, spacing), () => select(tab));
    controls.key(String(index + 1), () => select(tab));
  }
  row.fill(end + 1, 0, row.width, "─", FAINT);
  controls.key(["right", "tab"], () => select(cycled(tabs, current)));
  controls.key(["left", "backtab"], () => select(cycled(tabs, current, -1)));
  return end;
}
