// npm run bench [NAME…]: runs each NAME.bench.ts, or all of them, one after another in a process of its own.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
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

/** Ticks in which the processors worked, and in which they had work but the hypervisor ran another machine. */
function ticks() {
  const [user, nice, system, , , irq, softirq, stolen] = readFileSync("/proc/stat", "utf8").match(/\d+/g)!.map(Number);
  return { worked: user + nice + system + irq + softirq, stolen };
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}. Devices and engines are simulated.`);
for (const name of chosen) {
  console.log(`\n== ${name}`);
  const script = `await (await import(${JSON.stringify(new URL(name + SUFFIX, import.meta.url))})).run(); process.exit()`;
  const before = ticks();
  const { status } = spawnSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
  const after = ticks();
  const stolen = after.stolen - before.stolen;
  const percent = Math.round((100 * stolen) / (stolen + after.worked - before.worked));
  if (percent >= 5) console.log(`The hypervisor took ${percent}% of the CPU time asked for, which inflates latencies.`);
}
