import { describe, expect, it } from "vitest";
import { loadDcgm } from "../../../native-bindings/dcgm/library.ts";
import * as structs from "../../../native-bindings/dcgm/structs.ts";
import { LOCAL_HOST, simulateDcgm } from "../../simulators/dcgm/index.ts";

describe.each([3, 4] as const)("the simulated libdcgm %i", (major) => {
  it("takes each struct with its own version word, and no other", () => {
    const dcgm = loadDcgm(simulateDcgm(["a100"], { major, hostEngine: LOCAL_HOST }).library, () => {});
    dcgm.call("dcgmInit");
    const out = Buffer.alloc(8);
    const handle = () => out.readBigUInt64LE();
    const calls: [Buffer, number, (struct: Buffer) => number][] = [
      [structs.versionQuery(), 0x02000204, (struct) => dcgm.attempt("dcgmVersionInfo", struct)],
      [
        structs.connectParams(1, false),
        0x02000010,
        (struct) => dcgm.attempt("dcgmConnect_v2", LOCAL_HOST, struct, out),
      ],
      [
        structs.metricGroupsQuery(0),
        0x03000560,
        (struct) => dcgm.attempt("dcgmProfGetSupportedMetricGroups", handle(), struct),
      ],
      [structs.hierarchyQuery(), 0x02011f08, (struct) => dcgm.attempt("dcgmGetGpuInstanceHierarchy", handle(), struct)],
      [structs.embeddedParams(), 0x01000048, (struct) => dcgm.attempt("dcgmStartEmbedded_v2", struct)],
    ];
    for (const [struct, word, call] of calls) {
      expect([struct.readUInt32LE(), call(struct)]).toEqual([word, 0]);
      for (const wrong of [word + 8, word + (1 << 24)]) {
        struct.writeUInt32LE(wrong);
        expect(call(struct)).toBe(-12);
      }
    }
  });
});
