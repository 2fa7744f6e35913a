import { AIRM_NAMES } from "../../exporters/compat/airm.ts";
import { DCGM_EXTRA_FIELDS, DCGM_EXTRA_LABELS } from "../../exporters/compat/dcgm-extra-fields.ts";
import { DCGM_FIELDS, DCGM_LABEL_FIELDS } from "../../exporters/compat/dcgm-fields.ts";
import { FURIOSA_NAMES } from "../../exporters/compat/furiosa.ts";
import { RBLN_NAMES } from "../../exporters/compat/rbln.ts";
import type { ForeignName } from "../../exporters/compat/units.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

const PAGE = "docs/migrating.md";

function withUnit(foreign: ForeignName | undefined): string {
  return foreign ? `\`${foreign.name}\`${foreign.unit && ` (${foreign.unit})`}` : "none";
}

function ourSeries({ ours }: ForeignName): string {
  return ours ? `\`accel_${ours}\`` : "none";
}

function namesTable(names: readonly ForeignName[]): string {
  return markdownTable(
    ["Name", "accelens's own series"],
    names.map((foreign) => [withUnit(foreign), ourSeries(foreign)]),
  );
}

export const generate: Generator = () => ({
  [PAGE]: withBlocks(PAGE, {
    dcgm: markdownTable(
      ["`--compat dcgm`", "`--compat dcgm-4.9`", "accelens's own series", "Per MIG instance"],
      DCGM_FIELDS.map((field) => [
        withUnit(field),
        withUnit(field.renamed),
        ourSeries(field),
        field.readInstance ? "yes" : "",
      ]),
    ),
    "dcgm-labels": DCGM_LABEL_FIELDS.map(([names]) => `- ${names.map((name) => `\`${name}\``).join(", ")}`).join("\n"),
    "dcgm-extras": [
      ...DCGM_EXTRA_FIELDS.map((field) => `- ${withUnit(field)}`),
      ...[...DCGM_EXTRA_LABELS.keys()].map((name) => `- \`${name}\`, as a label`),
    ].join("\n"),
    rbln: namesTable(RBLN_NAMES),
    furiosa: namesTable(FURIOSA_NAMES),
    airm: namesTable(AIRM_NAMES),
  }),
});
