import { expect, test } from "vitest";
import { buildPicture } from "../../../../apps/cluster/build/index.ts";
import type { ClusterSourceState, Picture } from "../../../../apps/cluster/picture/types/index.ts";
import { VIEW_NAMES } from "../../../../apps/cluster/views/parts/names.ts";
import { createPainter } from "../../../../toolkit/terminal/paint.ts";
import { consoleOf } from "../../../support/console.ts";
import { PLAIN } from "../../../support/top.ts";

/** A cluster of which nothing has ever been read. */
function unread(state: ClusterSourceState) {
  const view = consoleOf("overview");
  const { time, context, sources } = view.feed.picture;
  const refused = sources.map(({ name }) => ({ name, state, detail: "the cause" }));
  view.feed.picture = buildPicture({ time, context, sources: refused, objects: {} });
  return view;
}

function losePrometheus({ sources }: Picture) {
  Object.assign(sources.find(({ name }) => name === "prometheus")!, { state: "failed", detail: "connection refused" });
}

test.each(["loading", "forbidden", "failed"] as const)(
  "with every source %s, no view shows 0 or says that there is none",
  (state) => {
    const view = unread(state);
    for (const name of VIEW_NAMES.filter((one) => one !== "sources")) {
      const screen = view.press(`:${name}\r`).screen();
      expect(screen, name).toContain(state);
      expect(screen, name).not.toMatch(
        /\bNo (findings|pods|model|nodes|events|exporter|gateway|Deployment|InferencePool|HTTPRoute)/,
      );
      expect(screen.replace(/0–\S+|Σ.*/g, ""), name).not.toMatch(/\b0(\/0|%| W| B| devices| pods)/);
    }
  },
);

test("figures that can no longer be read stay, and their age goes on counting", () => {
  const view = consoleOf("devices");
  const totals = view.lines("Σ 64 devices");
  view.change(losePrometheus).wait(45_000);
  expect(view.lines("Σ 64 devices")).toEqual(totals);
  expect(view.screen()).toContain("✗ prometheus failed, values are 45s old: connection refused");
  expect(view.wait(135_000).screen().split("\n")[0]).toContain("✗ prometheus failed 3m");
});

test("old figures neither meet an objective nor prove that all is well", () => {
  const view = consoleOf("performance", { size: { faults: false } });
  expect(view.screen()).toContain("● No findings");
  expect(view.screen()).toContain("● met");
  const screen = view.change(losePrometheus).screen();
  expect(screen).not.toContain("● met");
  expect(screen).toContain("? Unknown: not every source can be read");
});

test("a broken configuration of the EPP is shown as that, with no scores", () => {
  const view = consoleOf("epp").change(({ pools }) => {
    pools[0].config = { state: "broken", origin: "ConfigMap epp", problem: "line 3 is not YAML", profiles: [] };
  });
  expect(view.lines("line 3")).toEqual(["broken line 3 is not YAML"]);
  expect(view.screen()).not.toContain("best");
});

test("text from the cluster reaches the terminal without its control characters, in every view and dialog", async () => {
  const TEXTS = /^(name|model|summary|message|reason|detail|problem|cause|fix|match|origin|roleEvidence|server)$/;
  const CONTROLS = "\x1b]0;title\x07\x9b2J\u202e\r\n";
  const view = consoleOf("overview");
  const { sources, ...rest } = view.feed.picture;
  const marked = JSON.stringify(rest, (key, value) =>
    TEXTS.test(key) && typeof value === "string" ? CONTROLS + value : value,
  );
  view.feed.picture = { ...JSON.parse(marked), sources: sources.map((source) => ({ ...source, detail: CONTROLS })) };
  view.feed.yamlOf = async () => `note: ${CONTROLS}`;
  for (const name of VIEW_NAMES) {
    for (const keys of [`:${name}\r`, "d", "\x1b", "o", "\x1b", "y", "", "\x1b"]) {
      await view.press(keys).screen();
      const output = createPainter(PLAIN)(view.app.draw(160, 50));
      expect(output).toContain("?]0;title??2J?");
      expect(output.replaceAll("\x1b[", ""), `${name} ${keys}`).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }
  }
});

test("every view and dialog is drawn at any size", () => {
  for (const [width, height] of [
    [1, 1],
    [12, 4],
    [40, 10],
    [80, 24],
    [300, 90],
  ]) {
    const view = consoleOf("overview", { width, height });
    for (const name of VIEW_NAMES) {
      for (const keys of [`:${name}\r`, "d", "\x1b", "o", "\x1b"]) {
        expect(view.press(keys).screen().split("\n")).toHaveLength(height + 1);
      }
    }
  }
});
