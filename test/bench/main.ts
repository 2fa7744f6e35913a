// npm run bench [NAME…]: runs each NAME.bench.ts, or all of them, one after another in a process of its own.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";

const SUFFIX = ".bench.ts";
const all = readdirSync(new URL(".", import.meta.url)).flatMap((file) =>
  file.endsWith(SUFFIX) ? [file.replace(SUFFIX, "")] : [],
);
const chosen =
  process.argv.length > 2
    ? process.argv.slice(2)
    : all.sort((a, b) => Number(b === "exporter") - Number(a === "exporter"));

const unknown = chosen.find((name) => !all.includes(name));
if (unknown) {
  console.error(`there is no benchmark ${unknown}; choose from ${all.join(", ")}`);
  process.exit(2);
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}. Devices and engines are simulated.`);
for (const name of chosen) {
  console.log(`\n== ${name}`);
  const script = `await (await import(${JSON.stringify(new URL(name + SUFFIX, import.meta.url))})).run(); process.exit()`;
  const { status } = spawnSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
