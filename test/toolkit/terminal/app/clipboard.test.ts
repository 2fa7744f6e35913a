import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { copyToClipboard, MAX_OSC52_BYTES } from "../../../../toolkit/terminal/app/clipboard.ts";
import { scratch } from "../../../support/processes.ts";

let folder: string;
beforeEach(() => {
  folder = scratch();
  for (const [name, value] of Object.entries({ PATH: folder, TMUX: "", WAYLAND_DISPLAY: "", DISPLAY: ":9" }))
    vi.stubEnv(name, value);
});
afterEach(() => vi.unstubAllEnvs());

it("sends OSC 52, and feeds the first local tool that works", async () => {
  writeFileSync(join(folder, "xclip"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  writeFileSync(join(folder, "xsel"), `#!/bin/sh\n/bin/cat >${folder}/clipboard\n`, { mode: 0o755 });
  const write = vi.fn();
  expect(await copyToClipboard("é\n", write)).toEqual(["OSC 52", "xsel"]);
  expect(write.mock.calls).toEqual([["\x1b]52;c;w6kK\x07"]]);
  expect(readFileSync(join(folder, "clipboard"), "utf8")).toBe("é\n");
});

it("refuses text that no way can carry", async () => {
  const write = vi.fn();
  await expect(copyToClipboard("x".repeat(MAX_OSC52_BYTES + 1), write)).rejects.toThrow("too large");
  expect(write).not.toHaveBeenCalled();
});
