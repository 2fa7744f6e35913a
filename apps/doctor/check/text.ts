import type { Finding } from "../../../agent/model/finding.ts";
import { type Health, verdictInWords } from "../../../agent/model/health.ts";
import { printable } from "../../../common/text/printable.ts";

/** node-problem-detector cuts a plugin's message there. */
const HEADLINE_BYTES = 80;

function shortened(text: string): string {
  if (Buffer.byteLength(text) <= HEADLINE_BYTES) return text;
  const characters = [...text.slice(0, HEADLINE_BYTES)];
  while (Buffer.byteLength(`${characters.join("")}...`) > HEADLINE_BYTES) characters.pop();
  // A number that is cut short would read as another number, so a cut word is dropped.
  return `${characters.join("").replace(/ \S{0,16}$/, "")}...`;
}

/** One line that can stand alone, as the message of a node's condition or the reason of a drain. */
export function headline(health: Health, { devices, demo }: { devices: number; demo: boolean }): string {
  const [first, ...others] = health.reasons;
  const count = others.length > 0 ? `, ${health.reasons.length} reasons` : "";
  const reason = first?.summary ?? `no fault on ${devices} ${devices === 1 ? "device" : "devices"}`;
  return shortened(printable(`${demo ? "DEMO " : ""}${verdictInWords(health)}${count}: ${reason}`));
}

/** Each reason with its finding's evidence, each advice once, and the blind spots. */
export function details({ reasons, blindSpots }: Health, findings: readonly Finding[]): string[] {
  const lines: string[] = [];
  const advice = new Set<string>();
  for (const { kind, summary } of reasons) {
    const finding = findings.find((one) => one.kind === kind && one.summary === summary);
    lines.push(`${kind}: ${summary}`, ...(finding?.evidence ?? []).map((line) => `  ${line}`));
    if (finding) advice.add(finding.advice);
  }
  for (const sentence of advice) lines.push(`advice: ${sentence}`);
  for (const { summary, fix } of blindSpots) lines.push(`blind spot: ${summary}`, ...(fix ? [`  ${fix}`] : []));
  return lines.map(printable);
}
