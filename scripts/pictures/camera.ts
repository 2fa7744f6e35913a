import xterm from "@xterm/headless";
import { chromium } from "playwright-core";

const CELL_WIDTH = 9;
const CELL_HEIGHT = 18;
const MARGIN = 10;
const PAPERS = { dark: { paper: "#15181e", ink: "#d8dee9" }, light: { paper: "#ffffff", ink: "#1f2328" } };

/** Most terminals draw braille themselves, across the whole cell. */
function braille(bits: number, x: number, y: number, color: string): string {
  const dots = [0, 2, 4, 1, 3, 5, 6, 7].filter((_, bit) => bits & (1 << bit));
  const path = dots.map((dot) => `M${x + 1 + (dot % 2) * 4.5} ${y + 1 + (dot >> 1) * 4.5}h2.6v2.6h-2.6z`);
  return `<path d="${path.join("")}" fill="${color}"/>`;
}

/** What a terminal shows after this true-colour output, as SVG. */
async function screenOf(
  output: string,
  columns: number,
  rows: number,
  background: keyof typeof PAPERS,
): Promise<string> {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  await new Promise<void>((done) => terminal.write(output, done));
  const { paper, ink } = PAPERS[background];
  let shapes = "";
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const cell = terminal.buffer.active.getLine(row)?.getCell(column);
      if (!cell) continue;
      const x = MARGIN + column * CELL_WIDTH;
      const y = MARGIN + row * CELL_HEIGHT;
      const code = cell.getCode();
      const color = cell.isFgRGB() ? `#${cell.getFgColor().toString(16).padStart(6, "0")}` : ink;
      if (cell.isInverse())
        shapes += `<rect x="${x}" y="${y}" width="${CELL_WIDTH}" height="${CELL_HEIGHT}" fill="${color}"/>`;
      const fill = cell.isInverse() ? paper : color;
      if (code >> 8 === 0x28) shapes += braille(code & 255, x, y, fill);
      else if (code > 32)
        shapes += `<text x="${x}" y="${y + 14}" fill="${fill}" font-weight="${cell.isBold() ? 700 : 400}">&#${code};</text>`;
    }
  }
  const size = `width="${columns * CELL_WIDTH + 2 * MARGIN}" height="${rows * CELL_HEIGHT + 2 * MARGIN}"`;
  return `<svg ${size} style="display:block;background:${paper};font:15px 'DejaVu Sans Mono',monospace">${shapes}</svg>`;
}

export interface Camera {
  shoot(file: string, ...screen: Parameters<typeof screenOf>): Promise<void>;
  close(): Promise<void>;
}

export async function openCamera(): Promise<Camera> {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--disable-lcd-text"],
  });
  const page = await browser.newPage({ viewport: { width: 2000, height: 1200 } });
  return {
    async shoot(file, ...screen) {
      await page.setContent(`<body style="margin:0">${await screenOf(...screen)}`);
      await page.locator("svg").screenshot({ path: file });
    },
    close: () => browser.close(),
  };
}
