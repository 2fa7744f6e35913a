import { expect, it } from "vitest";
import { catalog } from "../../../exporters/catalog/index.ts";
import { AIRM_NAMES } from "../../../exporters/compat/airm.ts";
import { DCGM_FIELDS } from "../../../exporters/compat/dcgm-fields.ts";
import { FURIOSA_NAMES } from "../../../exporters/compat/furiosa.ts";
import { RBLN_NAMES } from "../../../exporters/compat/rbln.ts";

it("every series that the migration table offers is in the catalog", () => {
  const known = catalog({ perProcess: false }).map(({ name }) => name);
  const offered = [...DCGM_FIELDS, ...RBLN_NAMES, ...FURIOSA_NAMES, ...AIRM_NAMES].flatMap(({ ours }) =>
    ours ? `accel_${ours}`.match(/accel_\w+/g)! : [],
  );
  expect(offered.length).toBeGreaterThan(50);
  expect(offered.filter((name) => !known.includes(name))).toEqual([]);
});
