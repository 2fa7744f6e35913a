import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CAPTURE_FORMAT, CAPTURE_VERSION } from "../../apps/doctor/capture/format.ts";
import { readTextFile } from "../../common/text-file.ts";
import { ROOT } from "../support/processes.ts";
import { differences, replay } from "./replay.ts";

const FOLDER = join(ROOT, "test/captures");
const MAX_BYTES = 16 * 2 ** 20;

describe.each(readdirSync(FOLDER).filter((file) => /\.json$/i.test(file)))("%s", (file) => {
  const text = () => readTextFile(join(FOLDER, file), MAX_BYTES);

  it("gives its devices when it is replayed", async () => {
    const capture = JSON.parse(text());
    expect(capture).toMatchObject({ format: CAPTURE_FORMAT, version: CAPTURE_VERSION });
    expect(differences(capture.devices, await replay(capture))).toEqual([]);
  });

  it("holds no real UUID", () => {
    const uuids = text().match(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi) ?? [];
    expect(uuids.filter((uuid) => !uuid.startsWith("00000000-0000-4000-8000-"))).toEqual([]);
  });
});
