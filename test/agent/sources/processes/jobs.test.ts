import { describe, expect, it } from "vitest";
import { noFacts } from "../../../../agent/model/source.ts";
import { createJoin } from "../../../../agent/pipeline/join/index.ts";
import { parseCommand } from "../../../../agent/sources/processes/command.ts";
import { processes } from "../../../../agent/sources/processes/index.ts";
import { aContext, aDevice, fakeClock } from "../../../support/builders.ts";
import { type FixtureProcess, procTree, statLine } from "../../../support/proc-tree.ts";

describe("a process's program", () => {
  it.each([
    ["/opt/venv/bin/python3.12 /home/ann/hush/train.py --token hush", "train.py"],
    ["python -uB -X importtime -W ignore::hush.py -Xdev -Werror train.py hush.py", "train.py"],
    ["python --check-hash-based-pycs always -- train.py hush", "train.py"],
    ["python -m vllm.entrypoints.openai.api_server --api-key hush", "vllm.entrypoints.openai.api_server"],
    ["python -um pkg.train hush", "pkg.train"],
    ["python -mpkg.train hush", "pkg.train"],
    ["python train.py -m hush", "train.py"],
    ["python /opt/venv/bin/vllm serve hush", "vllm"],
    ["python 학습.py", "학습.py"],
    ["python -c hush hush.py", undefined],
    ["python -uchush hush.py", undefined],
    ["python - hush.py", undefined],
    ["python --new-option hush.py train.py", undefined],
    ["python -Z hush.py train.py", undefined],
    ["python /home/ann/hush", undefined],
    ["python /home/ann/hush.py/", undefined],
    ["python", undefined],
    ["node --max-old-space-size=4096 serve.mjs hush", "serve.mjs"],
    ["node -e hush.js", undefined],
    ["node --eval=1 hush.js", undefined],
    ["julia --load hush.jl train.jl", undefined],
    ["/usr/bin/ffmpeg -i rtsp://ann:hush@camera/hush.py", "ffmpeg"],
    ["./a-very-long-solver-name hush", "a-very-long-solver-name"],
  ])("of `%s` is %s", (line, program) => {
    const words = line.split(" ");
    const kernelName = words[0].split("/").at(-1)!.slice(0, 15);
    expect(parseCommand(`${words.join("\0")}\0`, kernelName).program).toBe(program);
  });

  it.each([
    "python train.py --key /a/hush.py",
    "worker https://host/hush",
    "worker:/data/hush",
    "job --with /bin/python",
  ])("is not taken from the title `%s`", (title) =>
    expect(parseCommand(`${title}\0\0\0`, title.slice(0, 15)).program).toBeUndefined(),
  );
});

const running = (parent: number, line: string | string[], name?: string): FixtureProcess => {
  const argv = typeof line === "string" ? line.split(" ") : line;
  return { parent, argv, name: name ?? argv[0].slice(0, 15) };
};

/** A node whose one GPU draws 300 W, on which each of `pids` is equally busy. */
async function nodeOf(tree: { root: string }, pids: number[], flags = {}) {
  const clock = fakeClock();
  const [source] = await processes.create({ ...aContext({ "proc-root": tree.root, ...flags }), clock });
  const join = createJoin(1000);
  const onDevice = pids.map((pid) => ({ pid, memoryBytes: pid, utilization: 1 / pids.length }));
  const device = aDevice({ processes: onDevice, utilization: 1, powerWatts: 300 });
  const sample = () => source.sample({ ...noFacts(), devices: [{ at: clock.now(), device }] });
  // On a busy machine the command lines come a few rounds late.
  await expect.poll(async () => (await sample()).warming, { timeout: 20_000 }).toBeUndefined();
  const round = async () => {
    clock.advance(1000);
    return join([{ ...device, up: true, counters: {} }], { ...noFacts(), ...(await sample()).facts }, clock.now());
  };
  return { round, clock };
}

describe("jobs", () => {
  const spawned = ["python", "-c", "from multiprocessing.spawn import spawn_main; spawn_main(tracker_fd=5)", "hush"];
  const rank = "python -u train.py --key hush";
  const shell = { 2: running(1, "bash") };

  it.each<[string, Record<number, FixtureProcess>, Record<string, number[]>[]]>([
    [
      "one script, twice from one shell",
      { 10: running(2, rank), 11: running(2, rank) },
      [{ "train.py": [10] }, { "train.py": [11] }],
    ],
    [
      "a sweep's shell script",
      { 5: running(2, "bash sweep.sh"), 10: running(5, rank), 11: running(5, rank) },
      [{ "train.py": [10] }, { "train.py": [11] }],
    ],
    [
      "torchrun",
      {
        5: running(2, "python /v/bin/torchrun --rdzv-id hush train.py", "pt_elastic"),
        10: running(5, rank),
        11: running(5, rank),
      },
      [{ "train.py": [10, 11] }],
    ],
    [
      "accelerate, which holds a context",
      { 5: running(2, "python /v/bin/accelerate launch hush"), 10: running(5, rank) },
      [{ "train.py": [5, 10] }],
    ],
    [
      "deepspeed",
      {
        4: running(2, "python /v/bin/deepspeed"),
        5: running(4, "python -u -m deepspeed.launcher.launch --world_info=hush"),
        10: running(5, rank),
        11: running(5, rank),
      },
      [{ "train.py": [10, 11] }],
    ],
    [
      "mpirun with a wrapper for each rank",
      {
        5: running(2, "mpirun -x KEY=hush"),
        6: running(5, "bash bind.sh"),
        7: running(5, "bash bind.sh"),
        10: running(6, "lmp"),
        11: running(7, "lmp"),
      },
      [{ lmp: [10, 11] }],
    ],
    [
      "srun",
      { 5: running(1, ["slurmstepd: [81.0]"], "slurmstepd"), 10: running(5, rank), 11: running(5, rank) },
      [{ "train.py": [10, 11] }],
    ],
    [
      "a shell under srun --pty",
      {
        5: running(1, ["slurmstepd: [81.0]"], "slurmstepd"),
        6: running(5, "bash -l"),
        10: running(6, rank),
        11: running(6, rank),
      },
      [{ "train.py": [10] }, { "train.py": [11] }],
    ],
    [
      "a batch script",
      {
        5: running(1, ["slurmstepd: [81.batch]"], "slurmstepd"),
        6: running(5, "bash slurm_script"),
        10: running(6, rank),
        11: running(6, rank),
      },
      [{ "train.py": [10] }, { "train.py": [11] }],
    ],
    [
      "multiprocessing, spawned and forked",
      { 5: running(2, rank), 10: running(5, spawned), 11: running(5, rank) },
      [{ "train.py": [10, 11] }],
    ],
    [
      "vLLM's retitled workers",
      {
        5: running(2, "python /v/bin/vllm serve hush"),
        6: running(5, "VLLM::EngineCore"),
        10: running(6, "VLLM::Worker_TP0"),
        11: running(6, "VLLM::Worker_TP1"),
      },
      [{ vllm: [10, 11] }],
    ],
    [
      "two notebooks",
      {
        5: running(2, "python /v/bin/jupyter-lab"),
        10: running(5, "python -m ipykernel_launcher -f a"),
        11: running(5, "python -m ipykernel_launcher -f b"),
      },
      [{ ipykernel_launcher: [10] }, { ipykernel_launcher: [11] }],
    ],
  ])("of %s", async (_case, family, expected) => {
    const pids = expected.flatMap((job) => Object.values(job).flat());
    const joined = await (await nodeOf(procTree({ ...shell, ...family }), pids)).round();
    expect(joined.jobs!.map(({ name, shares }) => ({ [name]: shares[0].pids }))).toEqual(expected);
    for (const { shares } of joined.jobs!)
      expect(shares[0].powerWatts).toBeCloseTo((300 * shares[0].pids.length) / pids.length);
    expect(JSON.stringify(joined)).not.toContain("hush");
  });

  it.each([
    ["process", ["python"]],
    ["program", ["train.py", "eval.py", "python"]],
  ])("are in workloads named by %s", async (kind, names) => {
    const tree = procTree({ 10: running(1, rank), 11: running(1, "python eval.py"), 12: running(1, "python -c hush") });
    const { workloads } = await (await nodeOf(tree, [10, 11, 12], { "workload-name": kind })).round();
    expect(workloads.map(({ name }) => name)).toEqual(names);
  });
});

it("gives a process its user, its start, and what it uses of the host", async () => {
  const process = { startTime: 40_000, files: { status: "Uid:\t3999999\t0\t0\t0\nVmRSS:\t    2048 kB\n" } };
  const tree = procTree({ 10: process });
  tree.write("uptime", "1000.00 0\n");
  const { round, clock } = await nodeOf(tree, [10]);
  const startedAt = clock.wall() - 600_000;
  // It has used 150 more ticks, which is 1.5 s.
  tree.write("10/stat", statLine(10, process).replace(" 12 3 ", " 112 53 "));
  const { devices } = await round();
  expect(devices[0].processes![0]).toMatchObject({
    user: "3999999",
    startedAt,
    hostCpuCores: 1.5,
    hostMemoryBytes: 2 ** 21,
  });
});
