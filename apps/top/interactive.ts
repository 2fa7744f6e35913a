import { messageOf } from "../../common/errors.ts";
import { stopRequested } from "../../common/signals.ts";
import type { Input } from "../../toolkit/terminal/input.ts";
import { createPainter } from "../../toolkit/terminal/paint.ts";
import { BAD, GOOD, type Span } from "../../toolkit/terminal/style.ts";
import { openTerminal, terminalSize } from "../../toolkit/terminal/terminal.ts";
import type { Look } from "../../toolkit/terminal/theme.ts";
import { App } from "./app.ts";
import { copyToClipboard, saveToFile } from "./copy/deliver.ts";
import type { CopyFormat, Destination } from "./copy/formats.ts";
import type { Feed } from "./feeds/feed.ts";
import { type Tab, THEME_NAMES } from "./settings.ts";
import { cycled } from "./state.ts";
import { throttled } from "./throttle.ts";

const MESSAGE_MS = 5000;
/** Many nodes answer at different moments, and need not get a frame each. */
const LEAST_FRAME_MS = 100;

/** Runs the full-screen view until a person or a signal ends it. */
export async function showInteractively(feed: Feed, tab: Tab, firstLook: Look): Promise<void> {
  let look = firstLook;
  let paint = createPainter(look);
  let quit = (): void => {};
  const ended = new Promise<void>((resolve) => {
    quit = resolve;
  });
  process.on("SIGHUP", quit).on("SIGQUIT", quit);
  void stopRequested().then(quit);

  const app = new App(feed, tab, { quit, deliver, nextTheme });
  const terminal = openTerminal(
    { input, lost: () => restyle({}), closed: quit },
    look.depth === "256" || look.depth === "true",
  );
  const show = (): void => terminal.write(paint(app.draw(...terminalSize())));
  const showSoon = throttled(show, LEAST_FRAME_MS);

  function restyle(change: Partial<Look>): void {
    look = { ...look, ...change };
    paint = createPainter(look);
    show();
  }

  let messageTimer: NodeJS.Timeout | undefined;
  function tell(message: Span | undefined): void {
    app.message = message;
    clearTimeout(messageTimer);
    if (message) messageTimer = setTimeout(tell, MESSAGE_MS, undefined);
    showSoon();
  }

  function nextTheme(): void {
    restyle({ theme: cycled(THEME_NAMES, look.theme) });
    tell([`Theme: ${look.theme}`, GOOD]);
  }

  async function deliver(text: string, format: CopyFormat, destination: Destination): Promise<void> {
    try {
      if (destination === "file") tell([`Saved ${await saveToFile(text, format.extension)}`, GOOD]);
      else tell([`Copied ${format.name} by ${(await copyToClipboard(text, terminal.write)).join(" and ")}`, GOOD]);
    } catch (error) {
      tell([`✗ Not ${destination === "file" ? "saved" : "copied"}: ${messageOf(error)}`, BAD]);
    }
  }

  function input(inputs: Input[]): void {
    for (const one of inputs) {
      const key = one.type === "key" ? one.key : undefined;
      if (one.type === "background") restyle({ background: one.background });
      else if (key === "interrupt") quit();
      else if (key === "suspend") terminal.suspend();
      else if (key === "redraw") restyle({});
      else app.handle(one);
    }
    if (inputs.length > 0) show();
  }

  try {
    show();
    await Promise.race([feed.start(showSoon).then(() => ended), ended]);
  } finally {
    terminal.close();
  }
}
