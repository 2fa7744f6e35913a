// Brings a checkout up to date: installs the locked packages and compiles, each only when needed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: ["ignore", 2, 2] });
  if (error) console.error(`${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

function whenChanged(inputs, stamp, action) {
  const hash = createHash("sha256");
  for (const file of inputs) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  action();
  writeFileSync(stamp, digest);
}

const compiler = "node_modules/.bin/tsc";
if (!process.argv.includes("--build-only") || !existsSync(compiler)) {
  whenChanged(["package-lock.json"], "node_modules/.installed", () =>
    run("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--no-global", "--no-dry-run"),
  );
}

const sources = JSON.parse(readFileSync("tsconfig.build.json", "utf8"))
  .include.filter(existsSync)
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith(".ts"))
  .sort();
whenChanged([...sources, "tsconfig.json", "tsconfig.build.json", "package-lock.json"], "dist/.built", () => {
  rmSync("dist", { recursive: true, force: true });
  run(compiler, "--project", "tsconfig.build.json");
  chmodSync("dist/cli/main.js", 0o755);
});
