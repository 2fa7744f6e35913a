import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { Recording } from "../../../../toolkit/clients/recording/reader.ts";
import { recordingOf, smSnapshots } from "../../../support/top.ts";

it("gives only snapshots that were recorded, or a reason, however the file was changed", () => {
  const snapshots = smSnapshots([0, 0.25, 0.5, 0.75, 1]);
  const file = recordingOf(snapshots);
  const original = readFileSync(file);
  const edit = fc.tuple(fc.nat(original.length), fc.nat(30), fc.uint8Array({ maxLength: 30 }));
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
      const edited = edits.reduce(
        (bytes, [at, removed, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]),
        original,
      );
      writeFileSync(file, edited);
      let recording: Recording;
      try {
        recording = new Recording(file);
      } catch (error) {
        expect((error as Error).message).toMatch(/damaged|cut short|newer|no snapshot/);
        return;
      }
      for (let index = 0; index < recording.length; index++) {
        const snapshot = recording.snapshot(index);
        if (snapshot) expect(snapshots).toContainEqual(snapshot);
        else expect(recording.damage).toBeDefined();
      }
      recording.close();
    }),
  );
});
