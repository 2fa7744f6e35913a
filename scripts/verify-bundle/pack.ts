// `npm run verify:bundle [FILE]` packs the hardware check for a machine that has no Node and no network.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const FOLDER = "accelens-verify";
const LARGEST_BYTES = 60e6;
/** Node runs none of these. */
const LEFT_OUT = ["*.d.ts", "*.d.cts", "*.d.mts", "*.map"];

/** The installed packages that the product needs. One that is nested in another comes with that one. */
function productPackages(): string[] {
  const lock: { packages: Record<string, { dev?: boolean }> } = JSON.parse(
    readFileSync(join(ROOT, "package-lock.json"), "utf8"),
  );
  return Object.entries(lock.packages)
    .filter(([path, { dev }]) => !dev && path.lastIndexOf("node_modules/") === 0 && existsSync(join(ROOT, path)))
    .map(([path]) => path);
}

/** Each path in the bundle, with the file or folder that goes there. */
function contents(): Map<string, string> {
  const own = ["dist", "package.json", "LICENSE", ...productPackages()];
  const files = new Map(own.map((path) => [path, join(ROOT, path)]));
  for (const name of ["run.sh", "loads.py"]) files.set(name, join(ROOT, "scripts/verify-bundle", name));
  files.set("node", process.execPath);
  const licences = ["../LICENSE", "../share/doc/nodejs/LICENSE"].map((path) => join(dirname(process.execPath), path));
  const licence = licences.find(existsSync);
  if (licence) files.set("LICENSE.node", licence);
  return files;
}

function pack(archive: string): void {
  if (process.config.variables.node_shared_openssl) {
    throw new Error(
      "this Node needs its distribution's libraries, so it would not run elsewhere; use one from nodejs.org",
    );
  }
  const stage = mkdtempSync(join(tmpdir(), "accelens-bundle-"));
  try {
    for (const [path, source] of contents()) {
      const link = join(stage, FOLDER, path);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(source, link);
    }
    const options = ["--dereference", "--owner=0", "--group=0", ...LEFT_OUT.map((pattern) => `--exclude=${pattern}`)];
    execFileSync("tar", ["-czf", archive, ...options, "-C", stage, FOLDER], { stdio: "inherit" });
  } finally {
    rmSync(stage, { recursive: true });
  }
  const { size } = statSync(archive);
  const megabytes = (size / 1e6).toFixed(1);
  if (size >= LARGEST_BYTES)
    throw new Error(`${archive} has ${megabytes} MB, and the limit is ${LARGEST_BYTES / 1e6} MB`);
  console.log(`Wrote ${archive} (${megabytes} MB, for ${process.platform} on ${process.arch})`);
}

try {
  // npm runs a script in the package's folder, and tells where it was called from.
  pack(resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? `${FOLDER}.tgz`));
} catch (error) {
  console.error(`verify:bundle: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
