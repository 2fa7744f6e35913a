import type { Settings } from "../../../common/settings/setting.ts";
import { once, theme } from "../settings.ts";
import type { WidgetState } from "../state.ts";
import { lookOf } from "../theme.ts";
import { showInteractively } from "./interactive.ts";
import { printedFrame, printFrames } from "./printed.ts";
import type { DataFeed, View } from "./view.ts";

/**
 * Shows a view in the way that suits standard output: on the whole screen of a terminal, as one frame for `--once`,
 * or else as frame after frame, at least `leastPrintGapMs` apart. It reads the flags of `../settings.ts`.
 */
export async function showView<State extends WidgetState>(
  view: View<State>,
  feed: DataFeed,
  setting: Settings,
  leastPrintGapMs = 0,
): Promise<void> {
  const look = lookOf(setting(theme), process.env);
  const isTerminal = process.stdout.isTTY && process.env.TERM !== "dumb";
  if (!isTerminal) look.depth = "none";
  if (setting(once)) {
    await feed.settle();
    process.stdout.write(printedFrame(view, look));
  } else if (isTerminal) {
    await showInteractively(view, feed, look);
  } else {
    await printFrames(view, feed, look, leastPrintGapMs);
  }
}
