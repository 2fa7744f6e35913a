// Draws real frames of `top` on demo data. Needs Chromium; pngquant, when installed, makes the files smaller.
//   npx tsx scripts/pictures/main.ts                          the pictures of the manual
//   npx tsx scripts/pictures/main.ts DIR 80x24:8:5:light …    any others, as SIZE:DEVICES:KEYS:OPTIONS
// OPTIONS are any of `light`, `mixed` (three vendors), `fleet` and a theme, separated by commas.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Node } from "../../apps/top/data/node.ts";
import { TopView } from "../../apps/top/view.ts";
import { Screen } from "../../toolkit/terminal/app/screen.ts";
import { parseInput } from "../../toolkit/terminal/input.ts";
import { createPainter } from "../../toolkit/terminal/paint.ts";
import { THEME_NAMES } from "../../toolkit/terminal/settings.ts";
import { type Camera, openCamera } from "./camera.ts";
import { demoSnapshots, feedOf, INTERVAL_MS } from "./demo-node.ts";

const MANUAL: Record<string, string> = {
  top: "200x50:8",
  "top-small": "80x24:8",
  "top-compute": "80x24:1:2:light",
  "top-engines": "160x30:2:5",
  "top-workloads": "120x26:8:6:mixed",
  "top-table": "140x28:2:7/gpu0\r",
  "top-fleet": "160x25:8:j:fleet",
};

const WINDOW_MS = 60_000;

function demoNode(devices: number, mixed: boolean, number: number): Node {
  const node = new Node(`node-${number}:9430`, WINDOW_MS);
  const next = demoSnapshots(devices, mixed ? ["nvidia", "rebellions", "furiosa"] : ["nvidia"]);
  for (let time = 0; time < (2 + number / 7) * WINDOW_MS; time += INTERVAL_MS) {
    const snapshot = next();
    node.add(number === 0 ? snapshot : { ...snapshot, host: { ...snapshot.host, hostname: `node-${number}` } });
  }
  return node;
}

function fleet(devices: number): Node[] {
  const lost = new Node("node-5:9430", WINDOW_MS);
  lost.lose("unreachable: connection refused");
  return [demoNode(devices, false, 1), demoNode(devices, true, 2), demoNode(4, false, 3), demoNode(2, false, 4), lost];
}

async function take(camera: Camera, file: string, scene: string): Promise<void> {
  const [size = "", devices = "2", keys = "", optionList = ""] = scene.split(":");
  const [columns = 80, rows = 24] = size.split("x").map(Number);
  const options = optionList.split(",");
  const nodes = options.includes("fleet")
    ? fleet(Number(devices))
    : [demoNode(Number(devices), options.includes("mixed"), 0)];
  const app = new Screen(new TopView(feedOf(...nodes), "all"), {
    quit() {},
    nextTheme() {},
    deliver() {},
    tell() {},
    redraw() {},
  });
  app.draw(columns, rows);
  for (const input of parseInput(keys).inputs) app.handle(input);
  const background = options.includes("light") ? "light" : "dark";
  const theme = THEME_NAMES.find((name) => options.includes(name)) ?? "default";
  const paint = createPainter({ theme, background, depth: "true", unicode: true });
  await camera.shoot(file, paint(app.draw(columns, rows)), columns, rows, background);
  spawnSync("pngquant", ["--force", "--nofs", "--strip", "--output", file, "128", file]);
  console.log(file);
}

const [folder = fileURLToPath(new URL("../../docs/images", import.meta.url)), ...scenes] = process.argv.slice(2);
const pictures =
  scenes.length > 0 ? scenes.map((scene) => [scene.replace(/\W/g, "-"), scene] as const) : Object.entries(MANUAL);
mkdirSync(folder, { recursive: true });
const camera = await openCamera();
try {
  for (const [name, scene] of pictures) await take(camera, join(folder, `${name}.png`), scene);
} finally {
  await camera.close();
}
