import { expect, it } from "vitest";
import { reachOf, workloadRows } from "../../../../apps/top/data/workload-rows.ts";
import { aDevice, aSnapshot } from "../../../support/builders.ts";
import { nodeOf } from "../../../support/top.ts";

/** Each job lists its PIDs on each of two devices. */
function withJobs(jobs: Record<string, number[][]>, at = 0) {
  const entries = Object.entries(jobs);
  return aSnapshot({
    at,
    devices: [0, 1].map((index) =>
      aDevice({ index, processes: entries.flatMap(([job, pids]) => (pids[index] ?? []).map((pid) => ({ pid, job }))) }),
    ),
    jobs: entries.map(([id, onDevices]) => ({
      id,
      name: id,
      workload: "python",
      shares: onDevices.map((pids, index) => ({ uuid: `GPU-${index}`, pids })),
    })),
  });
}

it("lets a job keep its colour when another ends, and gives a new job one that is free", () => {
  const node = nodeOf([withJobs({ a: [[1]], b: [[2]], c: [[3]] }), withJobs({ b: [[2]], c: [[3]], d: [[4]] }, 1000)]);
  const rows = workloadRows(node.snapshot!, node.colours);
  expect(Object.fromEntries(rows.map(({ name, workload }) => [name, workload?.colour]))).toEqual({ b: 1, c: 2, d: 0 });
});

it("means a whole job by any of its rows, and one process by that process's row", () => {
  const snapshot = withJobs({
    train: [
      [1, 2],
      [2, 3],
    ],
    other: [[4], [5]],
  });
  const [first, second] = workloadRows(snapshot);
  const whole = new Map([
    [1, new Set(["gpu0"])],
    [2, new Set(["gpu0", "gpu1"])],
    [3, new Set(["gpu1"])],
  ]);
  expect(reachOf(first, snapshot)).toEqual(whole);
  expect(reachOf(second, snapshot)).toEqual(whole);
  expect([...reachOf(first.children[0], snapshot).keys()]).toEqual([1]);
});
