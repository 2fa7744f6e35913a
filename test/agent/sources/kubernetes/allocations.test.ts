import { describe, expect, it } from "vitest";
import { attribute as attributeAmong, MAX_ALLOCATIONS } from "../../../../agent/sources/kubernetes/allocations.ts";
import { VENDORS } from "../../../../agent/vendors/index.ts";
import { rebellions } from "../../../../agent/vendors/rebellions/index.ts";
import { aDevice } from "../../../support/builders.ts";

const [A, B] = ["GPU-aaaaaaaa-1111-2222-3333-444444444444", "GPU-bbbbbbbb-1111-2222-3333-555555555555"];
const RNGD = "0A1B2C3D-1111-4222-8333-ABCDEFABCDEF";
const partitions = [
  { partition: "1", profile: "3g.40gb", uuids: ["MIG-big"] },
  { partition: "9", profile: "1g.10gb", uuids: ["MIG-small"] },
  { partition: "10", profile: "1g.10gb", uuids: ["MIG-other"] },
];
// Minors run against the indexes, as they do on many real nodes.
const devices = [
  aDevice({ index: 0, uuid: A, minor: 1, pciBusId: "00000000:3B:00.0" }),
  aDevice({ index: 1, uuid: B, minor: 0, partitions }),
  aDevice({ vendor: "rebellions", device: "rbln3", uuid: "atom", pciBusId: "0000:0d:00.0" }),
  aDevice({ vendor: "furiosa", device: "npu0", uuid: RNGD, minor: 7 }),
  aDevice({ vendor: "acme", device: "npu0", uuid: "acme-first" }),
];

const acme = { ...rebellions, name: "acme", kubernetes: { domains: ["acme.com"] } };
const attribute = (grants, known, pods) => attributeAmong(grants, known, pods, [...VENDORS, acme]);

const grant = (resource: string, ids: string[], pod = "p", container = "c") => ({
  namespace: "n",
  pod,
  container,
  resource,
  ids,
});
const pod = (fields: object) => ({ namespace: "n", name: "p", uid: "u", containers: [], ...fields });

describe("device ids", () => {
  it.each([
    ["nvidia.com/gpu", A, A],
    ["example.com/renamed", A, A],
    ["nvidia.com/gpu.shared", `${A}::12`, A],
    ["nvidia.com/mig-1g.10gb", "MIG-small", B, "9"],
    ["nvidia.com/mig-1g.10gb.shared", "MIG-other::0", B, "10"],
    ["nvidia.com/gpu", `MIG-${B}/9/0`, B, "9"],
    ["nvidia.com/gpu", "nvidia0", B],
    ["nvidia.com/gpu", "nvidia1/vgpu3", A],
    ["nvidia.com/gpu", "nvidia0/gi10", B, "10"],
    ["nvidia.com/gpu", "nvidia0/gi1/vgpu0", B, "1"],
    ["gpu.nvidia.com", "gpu-1", A],
    ["gpu.nvidia.com", "gpu-0-mig-3g40gb-9-4", B, "1"],
    ["gpu.nvidia.com", "gpu-0-mig-1g10gb-19-0", B],
    ["rebellions.ai/ATOM", "rbln3", "atom"],
    ["npu.rebellions.ai", "rbln3", "atom"],
    ["example.com/renamed", "rbln3", "atom"],
    ["rebellions.ai/ATOM", "0000:0D:00.0", "atom"],
    ["nvidia.com/gpu", "0000:3b:00.0", A],
    ["furiosa.ai/rngd", RNGD.toLowerCase(), RNGD],
    ["furiosa.ai/rngd-2core.12gb", `${RNGD}_cores_2-3`, RNGD, "2-3"],
    ["furiosa.ai/rngd-1core.6gb", `${RNGD}_cores_5`, RNGD, "5"],
    ["npu.furiosa.ai", "npu0", RNGD],
    ["acme.example/npu", "npu0", "acme-first"],
    ["acme.example/npu", "acme-first", "acme-first"],
  ])("%s %s", (resource, id, uuid, partition = undefined) => {
    expect(attribute([grant(resource, [id])], devices, [])).toEqual({
      allocations: [{ uuid, partition, namespace: "n", pod: "p", container: "c", resource }],
      notes: [],
    });
  });

  it.each([
    ["rdma/hca", "0"],
    ["gpu.example.com", "gpu-0"],
    ["other.example/npu", "npu0"],
    ["intel.com/sriov", "0001:3b:00.0"],
    ["compute-domain.nvidia.com", "channel-0"],
    ["example.com/thing", "nvidia7"],
  ])("%s %s is someone else's", (resource, id) => {
    expect(attribute([grant(resource, [id])], devices, [])).toEqual({ allocations: [], notes: [] });
  });

  it("says when an accelerator is allocated that it cannot see", () => {
    const { allocations, notes } = attribute([grant("nvidia.com/gpu", ["GPU-unseen", A])], devices, []);
    expect(allocations.map(({ uuid }) => uuid)).toEqual([A]);
    expect(notes[0].detail).toMatch(/match no device/);
  });
});

describe("allocations", () => {
  it("lists each sharer once, whatever the kubelet's order", () => {
    const grants = ["w", "x", "y", "z"].map((name, n) =>
      grant("nvidia.com/gpu", [`${A}::${n}`, `${A}::${n + 4}`], name),
    );
    const { allocations } = attribute(grants, devices, []);
    expect(allocations.map((one) => one.pod)).toEqual(["w", "x", "y", "z"]);
    expect(attribute(grants.toReversed(), devices, []).allocations).toEqual(allocations);
  });

  it("leaves out a pod that has finished", () => {
    expect(attribute([grant("nvidia.com/gpu", [A])], devices, [pod({ finished: true })]).allocations).toEqual([]);
  });

  it("stops at its limit and says so", () => {
    const grants = Array.from({ length: MAX_ALLOCATIONS + 1 }, (_, n) => grant("nvidia.com/gpu", [A], `p${n}`));
    const { allocations, notes } = attribute(grants, devices, []);
    expect(allocations).toHaveLength(MAX_ALLOCATIONS);
    expect(notes).toEqual([{ detail: "only 4096 allocations are reported" }]);
  });
});

describe("HAMi slots", () => {
  const slots = [grant("nvidia.com/gpu", [`${A}-3`], "p", "first"), grant("nvidia.com/gpu", [`${A}-4`], "p", "second")];

  it("follow the pod's annotation, not the slot", () => {
    const { allocations } = attribute(slots, devices, [pod({ scheduledDevices: [[B], [A]] })]);
    expect(allocations.map((one) => [one.container, one.uuid])).toEqual([
      ["second", A],
      ["first", B],
    ]);
  });

  it.each([[[]], [[pod({ scheduledDevices: [[B]] })]]])("are not guessed without one that fits", (pods) => {
    const { allocations, notes } = attribute(slots, devices, pods);
    expect(allocations).toEqual([]);
    expect(notes[0].fix).toMatch(/HAMi/);
  });

  it("need none on a node with one GPU", () => {
    expect(attribute(slots, [devices[0]], []).allocations.map(({ uuid }) => uuid)).toEqual([A, A]);
  });
});
