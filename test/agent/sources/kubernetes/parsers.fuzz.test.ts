import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { attribute } from "../../../../agent/sources/kubernetes/allocations.ts";
import { readJsonLines } from "../../../../agent/sources/kubernetes/api-client.ts";
import { podFromApi } from "../../../../agent/sources/kubernetes/api-pod.ts";
import { podsFromLogNames } from "../../../../agent/sources/kubernetes/log-names.ts";
import { decodeGrants } from "../../../../agent/sources/kubernetes/pod-resources.ts";
import { VENDORS } from "../../../../agent/vendors/index.ts";
import { encodeReply, holder } from "../../../simulators/kubelet/index.ts";
import { aDevice } from "../../../support/builders.ts";

const text = fc.string({ unit: "grapheme" });
const madeOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));

it("reads back whatever a protobuf library encodes", () => {
  const pods = fc.array(fc.tuple(text, fc.array(text, { minLength: 1 })));
  fc.assert(
    fc.property(pods, (list) => {
      const grants = decodeGrants(encodeReply(list.map(([name, ids]) => holder(name, ids))));
      expect(grants!.map(({ pod, ids }) => [pod, ids])).toEqual(list);
    }),
  );
});

it("refuses a reply that is cut short, and survives any damage", () => {
  const whole = encodeReply([holder("trainer", ["GPU-0", "GPU-1"])]);
  for (let length = 1; length < whole.length; length++) expect(decodeGrants(whole.subarray(0, length))).toBeUndefined();
  fc.assert(
    fc.property(fc.nat(whole.length), fc.uint8Array(), (at, bytes) => {
      const damaged = Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + bytes.length)]);
      for (const grant of decodeGrants(damaged) ?? []) expect(typeof grant.pod).toBe("string");
    }),
  );
});

it("allocates only known devices, whatever the ids", () => {
  const devices = [aDevice({ minor: 0, partitions: [{ partition: "1", uuids: ["MIG-1"] }] })];
  const id = fc.oneof(
    text,
    madeOf("GPU-0", "MIG-", "gpu-", "nvidia", "0", "1", "::", "/gi", "-mig-", "_cores_", "-", "/"),
  );
  fc.assert(
    fc.property(fc.array(id), fc.constantFrom("gpu.nvidia.com", "x"), (ids, resource) => {
      const { allocations } = attribute(
        [{ namespace: "n", pod: "p", container: "c", resource, ids }],
        devices,
        [],
        VENDORS,
      );
      for (const { uuid } of allocations) expect(uuid).toBe("GPU-0");
    }),
  );
});

it("makes only whole pods of any log names", () => {
  const name = fc.oneof(text, madeOf("a", "_", "-", "/", "ab".repeat(32), ".log"));
  fc.assert(
    fc.property(fc.array(name), fc.array(fc.record({ name, target: name })), (folders, links) => {
      for (const pod of podsFromLogNames(folders, links)) expect([pod.namespace, pod.name, pod.uid]).not.toContain("");
    }),
  );
});

it("makes only valid ports of any pod object", () => {
  const keys = [
    "labels",
    "annotations",
    "ownerReferences",
    "containers",
    "containerStatuses",
    "containerID",
    "podIPs",
    "ip",
  ];
  const key = fc.constantFrom(...keys, "name", "ports", "containerPort", "prometheus.io/port", "prometheus.io/path");
  const part = fc.object({ key, maxDepth: 4, values: [fc.double(), fc.constantFrom("metrics", "80", "", null, true)] });
  fc.assert(
    fc.property(part, part, part, fc.jsonValue(), (metadata, spec, status, anything) => {
      expect(() => podFromApi(anything, [])).not.toThrow();
      const pod = podFromApi({ metadata: { ...metadata, name: "p", namespace: "n", uid: "u" }, spec, status }, [
        "name",
      ]);
      for (const { port } of pod!.metricsPorts ?? [])
        expect(Number.isInteger(port) && port > 0 && port < 65_536).toBe(true);
    }),
  );
});

it("reads the same lines however the stream is cut into chunks", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.record({ text })), fc.integer({ min: 1, max: 40 }), async (events, size) => {
      const bytes = Buffer.from(events.map((event) => `${JSON.stringify(event)}\r\n\n`).join(""));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(await Readable.from(readJsonLines(Readable.from(chunks), 1)).toArray()).toEqual(events);
    }),
  );
});
