import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { bash } from "../../cli/commands/completion-scripts.ts";
import { parseCommandLine } from "../../cli/parse.ts";
import { option, toggle } from "../../common/settings/setting.ts";
import { path } from "../../common/settings/values.ts";

const place = option({ flag: "place", placeholder: "DIR", help: "where", type: path });
const once = toggle({ flag: "once", help: "only once" });
const yes = toggle({ flag: "yes", help: "do not ask", flagOnly: true });

const shared = { summary: "does it", examples: [], run: async () => 0 };
const COMMANDS = [
  { ...shared, name: "fleet", settings: [place, once] },
  { ...shared, name: "fleet grow", settings: [place, yes], arguments: [{ name: "<N>", help: "how many" }] },
];

const parse = (line: string, environment = {}) => parseCommandLine(COMMANDS, line.split(" "), environment)!;

describe("a command under another", () => {
  it.each(["fleet grow 3 --place here", "fleet --place here grow 3"])("is called by `%s`", (line) => {
    const call = parse(line);
    expect([call.command.name, call.operands, call.setting(place)]).toEqual(["fleet grow", ["3"], "here"]);
  });

  it("leaves its parent callable, and refuses a flag that only the parent has", () => {
    expect(parse("fleet --once").command.name).toBe("fleet");
    expect(() => parse("fleet grow 3 --once")).toThrow("fleet grow has no option '--once'");
  });

  it("takes a flag without a variable from the line alone", () => {
    expect(parse("fleet grow 3", { ACCELENS_YES: "true" }).setting(yes)).toBe(false);
    expect(parse("fleet grow 3 --yes").setting(yes)).toBe(true);
  });

  it.each([
    [["f"], "fleet"],
    [["fleet", ""], "grow"],
    [["fleet", "grow", "--y"], "--yes"],
  ])("is completed by bash after %j", (words, offer) => {
    const line = `COMP_WORDS=(accelens "$@"); COMP_CWORD=$#; _accelens; echo "\${COMPREPLY[*]}"`;
    expect(execFileSync("bash", ["-c", bash(COMMANDS) + line, "bash", ...words], { encoding: "utf8" })).toBe(
      `${offer}\n`,
    );
  });
});
