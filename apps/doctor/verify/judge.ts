// Holds one of our readings against what the tool printed before and after it.
import type { PrintedValue } from "../../../agent/model/reference.ts";
import type { Comparison, Value } from "./format.ts";
import { type Rule, ruleOf } from "./rules.ts";

type Judgement = Pick<Comparison, "result" | "reason" | "onlyIn">;

/** Keeps the binary noise of a conversion of units from deciding a case on the very edge. */
const NOISE = 1e-6;

/** Tools differ in letter case, and in how many digits a PCI domain has. */
export function plainText(value: Value): string {
  return String(value)
    .toLowerCase()
    .replace(/^0000(?=[\da-f]{4}:)/, "");
}

function judgeNumber(ours: number, values: number[], step: number, rule: Rule): Judgement {
  const lowest = Math.min(...values);
  const highest = Math.max(...values);
  const distance = Math.max(0, lowest - ours, ours - highest);
  const allowed = Math.max(rule.margin ?? 0, (rule.share ?? 0) * highest);
  // A tool may round either way, so the truth is less than one step of its last digit from what it prints.
  if (distance <= allowed * (1 + NOISE) || distance < step * (1 - NOISE)) return { result: "agree" };
  const isFluctuating = rule.moves && distance <= highest - lowest;
  if (isFluctuating) return { result: "not_comparable", reason: "it changes faster than the two sides can be read" };
  return { result: "differ" };
}

function judgeValues(ours: Value | undefined, printed: (PrintedValue | undefined)[], rule: Rule): Judgement {
  const values = printed.flatMap((one) => one?.value ?? []);
  if (values.length === 0) {
    if (printed.every((one) => one === undefined))
      return { result: "not_comparable", reason: "the tool does not print it" };
    return { result: "not_comparable", onlyIn: "accelens", reason: "accelens has a value where the tool has none" };
  }
  const isSteady = values.length === printed.length;
  if (ours === undefined) {
    const result = rule.vital && isSteady ? "differ" : "not_comparable";
    return { result, onlyIn: "tool", reason: "the tool has a value where accelens has none" };
  }
  if (rule.incomparable) return { result: "not_comparable", reason: rule.incomparable };

  const numbers = values.filter((value) => typeof value === "number");
  const step = Math.max(...printed.map((one) => one?.step ?? 0));
  const judgement: Judgement =
    typeof ours === "number" && numbers.length > 0
      ? judgeNumber(ours, numbers, step, rule)
      : { result: values.map(plainText).includes(plainText(ours)) ? "agree" : "differ" };
  if (judgement.result === "agree" || isSteady) return judgement;
  return { result: "not_comparable", reason: "the tool had it in only one of its two readings" };
}

/** It gives nothing for a reading that neither side has. */
export function judge(
  reading: string,
  ours: Value | undefined,
  before: PrintedValue | undefined,
  after: PrintedValue | undefined,
): Comparison | undefined {
  if (ours === undefined && before?.value === undefined && after?.value === undefined) return undefined;
  const judgement = judgeValues(ours, [before, after], ruleOf(reading));
  return { reading, ours, before: before?.text, after: after?.text, ...judgement };
}
