import { expect, it } from "vitest";
import { parseInput } from "../../../toolkit/terminal/input.ts";

const keysOf = (text: string) => parseInput(text).inputs.map((input) => (input.type === "key" ? input.key : input));

it.each([
  ["qQ 한😀", ["q", "Q", " ", "한", "😀"]],
  ["\x1b[A\x1bOB\x1b[1;5C\x1b[D", ["up", "down", "right", "left"]],
  ["\x1b[5~\x1b[6;2~\x1b[H\x1b[4~\x1b[Z", ["pageup", "pagedown", "home", "end", "backtab"]],
  ["\r\x7f\x03\x1a\x0c", ["enter", "backspace", "interrupt", "suspend", "redraw"]],
  ["\x1b[<0;250;7M\x1b[<0;250;7m", [{ type: "click", x: 249, y: 6 }]],
  ["\x1b[M *%", [{ type: "click", x: 9, y: 4 }]],
  ["\x1b[<64;1;1M\x1b[<65;1;1M\x1b[<2;1;1M", ["up", "down"]],
  ["\x1b]11;rgb:ffff/ffff/dddd\x1b\\", [{ type: "background", background: "light" }]],
  ["\x1b]11;rgb:1e/1e/2e\x07q", [{ type: "background", background: "dark" }, "q"]],
])("reads %j", (text, expected) => {
  expect(keysOf(text)).toEqual(expected);
});

it("takes no part of a sequence that it does not know for a key", () => {
  expect(keysOf("\x1b[2 q\x1b[15~\x1bOQ\x1b[?62;4c\x1b]10;q\x07")).toEqual([]);
});

it("keeps the start of a sequence for the next read", () => {
  expect(parseInput("a\x1b[<0;1")).toEqual({ inputs: [{ type: "key", key: "a" }], rest: "\x1b[<0;1" });
});
