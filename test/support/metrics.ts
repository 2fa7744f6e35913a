// A reader of the text format that shares no code with the product, so the two cannot be wrong together.
const SERIES = /^([a-zA-Z_:][\w:]*)(?:\{(.*)\})? (\S+)$/s;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/gs;

export function parseMetrics(text: string) {
  const series = text
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const match = SERIES.exec(line);
      if (!match) throw new Error(`not a series: ${line}`);
      const labels: Record<string, string> = {};
      for (const [, name, value] of (match[2] ?? "").matchAll(LABEL)) {
        labels[name] = value.replace(/\\(.)/g, (_, escaped) => (escaped === "n" ? "\n" : escaped));
      }
      return { name: match[1], labels, value: Number(match[3].replace("Inf", "Infinity")) };
    });

  const all = (name: string, labels: Record<string, string> = {}) =>
    series.filter(
      (one) => one.name === name && Object.entries(labels).every(([key, value]) => one.labels[key] === value),
    );

  return {
    text,
    series,
    all,
    /** The one matching series' value, or `undefined` when there is none. */
    value(name: string, labels: Record<string, string> = {}) {
      const found = all(name, labels);
      if (found.length > 1) throw new Error(`${found.length} series match ${name} ${JSON.stringify(labels)}`);
      return found[0]?.value;
    },
    state: (source: string) => all("accel_source_state", { source }).find((one) => one.value === 1)?.labels.state,
    /** Series that Prometheus would take for the same: to it an empty label is no label. */
    duplicates() {
      const seen = new Set<string>();
      return series.map(seriesKey).filter((key) => seen.has(key) || !seen.add(key));
    },
  };
}

export function seriesKey({ name, labels }: { name: string; labels: Record<string, string> }) {
  const pairs = Object.entries(labels).filter(([, value]) => value !== "");
  return name + JSON.stringify(pairs.sort());
}
