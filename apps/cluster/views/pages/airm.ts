// The profiles, placement decisions and series of the ai-rm resource manager, as one list.
import { formatBytes, formatWatts } from "../../../../common/text/format.ts";
import { BAD, MUTED, type Style, TEXT, WARN } from "../../../../toolkit/terminal/style.ts";
import { formatIn } from "../../../../toolkit/terminal/units.ts";
import type { Airm, AirmDecision, AirmProfile, AirmSeries, ObjectId } from "../../picture/types/index.ts";
import { words } from "../parts/fields.ts";
import { labelsText, listed } from "../parts/marks.ts";
import type { Fact } from "../parts/scene.ts";
import { TablePage } from "../parts/table.ts";

interface AirmRow {
  id: string;
  kind: "decision" | "profile" | "series";
  name: string;
  value: string;
  style?: Style;
  detail: string;
  object?: ObjectId;
  devices: readonly string[];
  facts: readonly Fact[];
}

function decisionRow(decision: AirmDecision, profiles: readonly AirmProfile[]): AirmRow {
  const { name, error, acceleratorIds, reason, model, kvTransport } = decision;
  const isPlaced = acceleratorIds.length > 0;
  return {
    id: `decision ${name} ${model}`,
    kind: "decision",
    name,
    value: error ? "does not parse" : isPlaced ? listed(acceleratorIds) : "nothing fitted",
    style: error ? BAD : isPlaced ? TEXT : WARN,
    detail: error ?? reason ?? "",
    devices: profiles.filter(({ id }) => acceleratorIds.includes(id)).flatMap(({ device }) => device ?? []),
    facts: [
      ["model", model],
      ["KV transport", kvTransport],
    ],
  };
}

function profileRow(profile: AirmProfile): AirmRow {
  const { object, id, model, memoryBytes, memoryKind, peakTflops, powerLimitWatts, device } = profile;
  const peaks = labelsText(peakTflops);
  return {
    id: object,
    kind: "profile",
    name: id,
    value: `${model}, ${formatBytes(memoryBytes)} ${memoryKind ?? ""}`,
    detail: peaks && `peak TFLOPS ${peaks}`,
    object,
    devices: device === undefined ? [] : [device],
    facts: [
      ["device", device ?? "no reported device matches it"],
      ["peak source", profile.peakSource],
      ["power limit", powerLimitWatts === undefined ? undefined : formatWatts(powerLimitWatts)],
      ["interconnect", listed(profile.interconnect)],
    ],
  };
}

function seriesRow({ name, unit, labels, value }: AirmSeries): AirmRow {
  const detail = labelsText(labels);
  const shown = `${formatIn("count", value)} ${unit}`;
  return { id: `${name} ${detail}`, kind: "series", name, value: shown, detail, devices: [], facts: [] };
}

function rowsOf({ profiles, decisions, series }: Airm): AirmRow[] {
  const placements = decisions.map((decision) => decisionRow(decision, profiles));
  return [...placements, ...profiles.map(profileRow), ...series.map(seriesRow)];
}

export const airmPage = new TablePage<AirmRow>({
  view: "airm",
  summary: "The ai-rm resource manager's profiles, decisions and series, where they exist",
  sources: ["acceleratorprofiles", "configmaps", "figures"],
  rowsFrom: ["acceleratorprofiles", "configmaps"],
  noun: "row",
  empty: "This cluster has no ai-rm profiles, decisions or series; they are optional",
  rows: ({ picture }) => (picture.airm ? rowsOf(picture.airm) : []),
  firstSort: "KIND",
  fields: [
    words("NAME", 22, ({ name }) => name),
    words("KIND", 8, ({ kind }) => kind, { style: () => MUTED }),
    words("VALUE", 22, ({ value }) => value, { style: ({ style }) => style ?? TEXT }),
    words("DETAIL", 20, ({ detail }) => detail, { grows: 100 }),
  ],
  subject: ({ name, object, devices }) => ({ title: name, object, related: () => devices }),
  facts: ({ detail, facts }) => [["detail", detail], ...facts],
});
