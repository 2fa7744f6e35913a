/** Each CPU's user, nice, system, idle, iowait, irq, softirq, steal and guest ticks. */
export function stat(...cpus: number[][]) {
  const total = cpus[0].map((_, column) => cpus.reduce((sum, cpu) => sum + cpu[column], 0));
  return `cpu  ${total.join(" ")} 0\n${cpus.map((cpu, number) => `cpu${number} ${cpu.join(" ")} 0\n`).join("")}intr 5 1 2\n`;
}

/** Sectors read and written. */
export function diskstats(disks: Record<string, number[]>) {
  return Object.entries(disks)
    .map(([name, [read, written]]) => ` 259       0 ${name} 11 12 ${read} 13 14 15 ${written} 16 0 17 18\n`)
    .join("");
}

/** Bytes received and sent. */
export function netDev(interfaces: Record<string, number[]>) {
  const lines = Object.entries(interfaces).map(
    ([name, [received, sent]]) => `${name.padStart(6)}:${received}   7    0 0 0 0 0 0 ${sent}  9 0 0 0 0 0 0\n`,
  );
  return `Inter-|   Receive |  Transmit\n face |bytes    packets|bytes    packets\n${lines.join("")}`;
}

export const MEMINFO = "MemTotal:        8000 kB\nMemFree:          500 kB\nMemAvailable:    6000 kB\n";
