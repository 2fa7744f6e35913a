import fc from "fast-check";
import { expect, it } from "vitest";
import { parseInput } from "../../../toolkit/terminal/input.ts";

it("reads any text, with finite positions and a short rest", () => {
  const parts = fc.constantFrom(
    "\x1b",
    "\x1b[",
    "\x1b[<",
    "\x1b[<0;",
    "\x1b[M",
    "\x1b]11;rgb:",
    "9".repeat(400),
    ";",
    "M",
    "\x07",
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(parts, fc.string({ unit: "binary" }))), (pieces) => {
      const { inputs, rest } = parseInput(pieces.join(""));
      expect(rest.length).toBeLessThan(140);
      expect(inputs.every((input) => input.type !== "click" || Number.isFinite(input.x + input.y))).toBe(true);
    }),
  );
});

it("reads the same wherever the text is split", () => {
  const sequence = fc.constantFrom(
    "q",
    "\r",
    "\x1b[A",
    "\x1bOD",
    "\x1b[6~",
    "\x1b[<0;12;3M",
    "\x1b[M !!",
    "\x1b]11;rgb:00/00/00\x1b\\",
  );
  fc.assert(
    fc.property(fc.array(sequence, { minLength: 1 }), fc.nat(), (sequences, cut) => {
      const text = sequences.join("");
      const first = parseInput(text.slice(0, cut % text.length));
      const second = parseInput(first.rest + text.slice(cut % text.length));
      expect([...first.inputs, ...second.inputs]).toEqual(sequences.flatMap((one) => parseInput(one).inputs));
    }),
  );
});
