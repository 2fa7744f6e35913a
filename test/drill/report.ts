import { INVARIANTS, seconds } from "./checks.ts";
import { KINDS } from "./plan.ts";
import type { Options, Result } from "./run.ts";

const row = (label: string, text: string | number) => `${label.padEnd(26)}${text}`;

function footprintTable({ periods }: Result, lengthMs: number) {
  const line = (cells: (string | number)[]) => cells.map((cell) => `${cell}`.padStart(12)).join("");
  return [
    "",
    "Medians of private memory (MB) and open descriptors:",
    line(["to minute", "main MB", "main fds", "all MB", "all fds", "all PSS MB", "processes"]),
    ...periods.map((one, index) =>
      line([
        (((index + 1) * lengthMs) / periods.length / 60_000).toFixed(1),
        one.mainMegabytes.toFixed(1),
        one.mainDescriptors,
        one.allMegabytes.toFixed(1),
        one.allDescriptors,
        one.pssMegabytes.toFixed(1),
        one.processes,
      ]),
    ),
  ];
}

export function reportOf(result: Result, { seed, lengthMs, lenient }: Options) {
  const { faults, scrapes, checked, slowestRecovery, violations } = result;
  const slowest = slowestRecovery.slice(0, 3).map(([part, tookMs]) => `${part} ${seconds(tookMs)}`);
  return [
    "",
    `Seed ${seed}, ${lengthMs / 1000} s, ${lenient ? "lenient" : "strict"} timing`,
    row("Faults injected", `${faults.length}, of ${new Set(faults).size} of the ${KINDS.size} kinds`),
    row("Pods started", result.pods),
    row("Scrapes by Prometheus", `${scrapes.prometheus}, with ${scrapes.samples} samples`),
    row("  slowest", `${Math.round(scrapes.slowestMs)} ms; ${scrapes.slow} timed out`),
    row("  checked within", seconds(scrapes.furthestBehindMs)),
    row("Scrapes in crowds", scrapes.crowd),
    row("Healthy parts seen", checked.healthy),
    row("Unreadable parts checked", checked.blinded),
    row("Slowest recoveries", slowest.join(", ")),
    row("Violations", violations.length),
    ...INVARIANTS.map((name) => row(`  ${name}`, violations.filter(({ invariant }) => invariant === name).length)),
    ...(result.periods.length > 0 ? footprintTable(result, lengthMs) : []),
  ].join("\n");
}
