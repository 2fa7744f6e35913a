import { expect, it } from "vitest";
import { hasContent, type Table, tableAsHtml, tableAsMarkdown, tableAsText, tableOf } from "../../common/table.ts";
import { wrapWords } from "../../common/text/wrap.ts";

const table: Table = {
  title: "Devices",
  columns: ["Name", "Use"],
  rightAligned: [1],
  rows: [{ cells: ["模型", "5%"] }, { cells: ["<a>|", "100%"], remarks: [undefined, "It is hot."], alarm: "warning" }],
};

it("aligns by terminal columns, marks alarms and wraps remarks", () => {
  expect(tableAsText(table, 12)).toEqual(["  Name   Use", "  模型    5%", "! <a>|  100%", "      It is", "      hot."]);
});

it("escapes cells in Markdown and HTML, and keeps the remarks", () => {
  expect(tableAsMarkdown(table).split("\n")).toEqual([
    "| Name | Use | Remarks |",
    "|---|--:|---|",
    "| 模型 | 5% |  |",
    "| \\<a\\>\\| | 100% | It is hot. |",
  ]);
  expect(tableAsHtml(table)).toContain(
    '<tr class="warning"><td>&#60;a&#62;|</td><td>100%</td><td class="remarks">It is hot.</td></tr>',
  );
});

it("shows a table without rows only when it has a sentence for that", () => {
  expect(hasContent({ ...table, rows: [] })).toBe(false);
  expect(tableAsText({ ...table, rows: [], empty: "None." })).toEqual(["  None."]);
});

it("leaves out a column with nothing in it", () => {
  const built = tableOf(
    "Numbers",
    [1, 2],
    [
      ["even", (number) => (number === 2 ? "yes" : undefined)],
      ["never", () => undefined],
    ],
  );
  expect(built).toEqual({ title: "Numbers", columns: ["even"], rows: [{ cells: ["–"] }, { cells: ["yes"] }] });
});

it.each([
  ["aa bb cc", 5, {}, ["aa bb", "cc"]],
  ["aa\n bb\x1b", Number.POSITIVE_INFINITY, {}, ["aa bb?"]],
  ["aa bb", 5, { lead: "- " }, ["- aa", "  bb"]],
  ["a /long/path", 4, {}, ["a", "/long/path"]],
  ["模型模型模 a", 5, { cutLongWords: true }, ["模型", "模型", "模 a"]],
  ["", 5, {}, [""]],
])("wraps %j at %d columns with %j", (text, columns, options, lines) => {
  expect(wrapWords(text, columns, options)).toEqual(lines);
});
