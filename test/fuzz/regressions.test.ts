// The smallest forms of inputs that once took quadratic time. At these sizes that is far beyond the test's time-out.
import { expect, it } from "vitest";
import { shownUrl } from "../../apps/lab/client/target.ts";
import { decodeText } from "../../common/text-file.ts";
import { parseWebConfig } from "../../exporters/http/web-config/schema.ts";

const MIB = 2 ** 20;

it("decodes a long run of carriage returns", () => {
  expect(decodeText(Buffer.from("a\r\r\nb\r\rc\r\n"))).toBe("a\nb\n\nc\n");
  expect(decodeText(Buffer.from("\r".repeat(MIB))) === "\n".repeat(MIB)).toBe(true);
});

it("refuses a web-config with a long line of errors", () => {
  expect(() => parseWebConfig(`a:\n  c${"\r".repeat(MIB)}!: b`)).toThrow("line 2 is not valid YAML");
});

it("finds a repeated key in a web-config", () => {
  expect(() => parseWebConfig("basic_auth_users:\n  a: b\n  a: c\n")).toThrow(
    "line 3 is not valid YAML (duplicate key)",
  );
});

it("shows a URL with a long run of slashes", () => {
  const url = new URL(`http://a.invalid${"/".repeat(MIB)}v1//`);
  expect(shownUrl({ url } as never).slice(-4)).toBe("//v1");
});
