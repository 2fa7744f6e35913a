import { expect, it } from "vitest";
import { escapeHtml, escapeMarkdown, spreadsheetText } from "../../../common/text/escape.ts";
import { formatBytes, formatNumber, formatPercent, formatSeconds, formatWatts } from "../../../common/text/format.ts";
import { printable } from "../../../common/text/printable.ts";
import { decodeText, readTextFile } from "../../../common/text-file.ts";

it.each([
  [formatBytes, 80 * 2 ** 30, "80.0 GiB"],
  [formatBytes, 0, "0 B"],
  [formatNumber, 999_999, "1.00M"],
  [formatPercent, 0, "0%"],
  [formatPercent, undefined, "–"],
  [formatWatts, Number.NaN, "–"],
  [formatWatts, 5600, "5.60 kW"],
  [formatSeconds, 0.045, "45.0 ms"],
  [formatSeconds, 200, "3m 20s"],
  [formatSeconds, 90_000, "1d 1h"],
])("formats %o of %s as %s", (format, value, text) => {
  expect(format(value)).toBe(text);
});

it("keeps outside text text", () => {
  expect(printable("a\u001b[2J\u009b1m\nb\u202e")).toBe("a?[2J?1m b?");
  expect(escapeHtml(`<a href="x">&'`)).toBe("&#60;a href=&#34;x&#34;&#62;&#38;&#39;");
  expect(escapeMarkdown("a|[b](c)")).toBe("a\\|\\[b\\](c)");
  expect(["=1+1", " @x", "-2+3", "-2.5", "a=b"].map(spreadsheetText)).toEqual([
    "'=1+1",
    "' @x",
    "'-2+3",
    "-2.5",
    "a=b",
  ]);
});

it.each([
  ["UTF-8 with a BOM and CRLF", Buffer.from("\ufeffé,1\r\nb\r\n")],
  ["UTF-16LE", Buffer.from("\ufeffé,1\r\nb\r\n", "utf16le")],
  ["UTF-16BE", Buffer.from("\ufeffé,1\nb\n", "utf16le").swap16()],
  ["UTF-8 with CR", Buffer.from("é,1\rb\r")],
])("reads %s", (_name, bytes) => {
  expect(decodeText(bytes)).toBe("é,1\nb\n");
});

it("keeps every digit and separator of a Latin-1 file", () => {
  const saved = Buffer.from("café,1\u00a0234;µs,°C\n", "latin1");
  expect(decodeText(saved)).toBe("caf\ufffd,1\ufffd234;\ufffds,\ufffdC\n");
});

it("names why a file cannot be read, and stops at its limit", () => {
  expect(() => readTextFile("/no/such")).toThrow("cannot read /no/such: there is no such file");
  expect(() => readTextFile("/dev/zero")).toThrow("larger than 1.00 MiB");
});
