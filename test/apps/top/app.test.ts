import { describe, expect, it } from "vitest";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { Node } from "../../../apps/top/data/node.ts";
import { feedOf } from "../../../scripts/pictures/demo-node.ts";
import { aDevice, aSnapshot } from "../../support/builders.ts";
import { nodeOf, PLAIN, positionOf, smSnapshots, viewOf } from "../../support/top.ts";
import { busyNode } from "./busy-node.ts";

const busy = (width?: number, height?: number) => viewOf([busyNode(0), busyNode(1000), busyNode(2000)], width, height);
const [LEFT, RIGHT, DOWN, END, ESCAPE] = ["\x1b[D", "\x1b[C", "\x1b[B", "\x1b[F", "\x1b"];

describe("the header and the cards", () => {
  it("give totals and the worst finding, and R resets the energy", () => {
    const view = busy();
    expect(view.line("node-1")).toContain("node-1 up 1d 1h 1/2 busy 110/160 GiB 420 W 2 Wh");
    expect(view.screen().split("\n")[1]).toMatch(/^⚠ chat is slow\./);
    expect(view.press("R").line("node-1")).toContain("420 W 0 Wh");
  });

  it("show each reading, the busiest lane, and a dash without a bar for what is absent", () => {
    const view = busy();
    expect(view.line("gpu0 H100")).toMatch(/● gpu0 H100 ─+ 61°C .* ◐ gpu1 H100/);
    expect(view.line("util ")).toMatch(/util ■+·+ 90% power ■+·+ 350\/700 W ││ util ·+ 0% power 70 W/);
    expect(view.line("mem BW")).toMatch(/^│ mem BW ■+·+ 80%◂ FP16 – │/);
    expect(view.line("NVENC")).toMatch(/^│ NVENC – NVDEC ·+ 0% │/);
    expect(view.line("mem ∪")).toContain("50.0/80.0 GiB");
  });

  it("mark no lane as the limit while all are low", () => {
    expect(
      [0.15, 0.6].map((sm) =>
        viewOf(smSnapshots([sm]))
          .screen()
          .includes("◂"),
      ),
    ).toEqual([false, true]);
  });

  it("keep every digit of a four-digit power limit on the narrowest card", () => {
    const devices = [aDevice({ powerWatts: 1180, powerLimitWatts: 1200 })];
    expect(viewOf([aSnapshot({ devices })], 40).line("util ")).toContain("power 1180/1200 W");
  });

  it("cut a long model name rather than the reason for a slowdown", () => {
    const devices = [aDevice({ model: "RTX PRO 6000 Blackwell Server Edition", throttled: { hw_thermal: true } })];
    expect(viewOf([aSnapshot({ devices })], 40).line("gpu0 RTX")).toContain("… too hot");
  });

  it("keep the totals beside a long host name of wide characters", () => {
    const view = viewOf([{ ...busyNode(), host: { hostname: "節點".repeat(20) } }], 40);
    expect(view.line("節點")).toMatch(/^[節點]{7}… +1\/2 busy/);
  });

  it("stack memory by workload, with the cache's use and what nobody is known to hold", () => {
    // The bar is 32 cells of 2.5 GiB: the engine's 40 GiB with half of its cache in use, then 20 GiB more.
    const view = busy(114);
    expect(view.line("60.0/80.0")).toContain(
      `VRAM ${["■", "□", "▪", "·"].map((glyph) => glyph.repeat(8)).join("")} 60.0`,
    );
    expect(view.line("KV 50%")).toContain("KV 50% ■ chat 40.0 GiB");
  });

  it("say why a device is down, and why lanes are missing", () => {
    const devices = [
      aDevice({ up: false, downReason: "it fell off the bus" }),
      aDevice({ index: 1, utilization: 0.5, laneSource: "none", laneHint: "Install DCGM." }),
    ];
    const view = viewOf([aSnapshot({ devices })]);
    expect(view.screen()).toMatch(/1 down.*✗ gpu0.*down: it fell off the bus/s);
    expect(view.screen().split("\n").at(-3)).toBe("No lanes on gpu1: Install DCGM.");
    expect(view.screen()).toMatch(/\[x\] util.*gpu1 ─+ util 50%/s);
  });

  it("show what a card without lanes has, and no dashes, as cards and as rows", () => {
    const geforce = (index: number) =>
      aDevice({
        index,
        laneSource: "none",
        utilization: 0.9,
        memoryUtilization: 0.45,
        fanRatio: 0.6,
        lanes: { nvenc: 0.1, nvdec: 0 },
        memoryUsedBytes: 2 ** 30,
        memoryTotalBytes: 2 ** 34,
        powerWatts: 200,
        temperatureCelsius: { core: 60 },
      });
    const panelOf = (count: number) => {
      const devices = Array.from({ length: count }, (_, index) => geforce(index));
      return viewOf([aSnapshot({ devices })], 80, 24)
        .screen()
        .split("[1 All]")[0]
        .split("\n")
        .slice(2)
        .join("\n");
    };
    expect(panelOf(1)).toMatch(/mem ut [■·]+ +45% +fan +[■·]+ +60% +NVENC/);
    expect(panelOf(8)).toMatch(/MEM UT.*FAN.*\n● gpu0.* 45% .* 60%/);
    expect(panelOf(1) + panelOf(8)).not.toContain("–");
  });

  it("name the lane that limits each of 8 GPUs at 80 by 24, in its row and on its chart", () => {
    const limits = ["tensor", "dram", "fp16", "fp32", "fp64", "nvdec", "nvjpg", "ofa"];
    const labels = ["tensor", "mem BW", "FP16", "FP32", "FP64", "NVDEC", "NVJPG", "OFA"];
    const quiet = Object.fromEntries(limits.map((lane) => [lane, 0.1]));
    const devices = limits.map((lane, index) => aDevice({ index, lanes: { ...quiet, sm: 0.9, [lane]: 1 } }));
    const view = viewOf([aSnapshot({ devices })], 80, 24);
    for (const [index, label] of labels.entries()) {
      expect(view.line(`● gpu${index}`)).toContain(`${label} 100%◂`);
      const charts = view.press(label === "mem BW" ? "3" : "2").screen();
      expect(charts).toMatch(new RegExp(`╭ ?● gpu${index}[ ─]+${label} 100%`));
    }
  });

  it("claim nothing before the first snapshot", () => {
    const screen = viewOf(feedOf(new Node("node-1", 60_000))).screen();
    expect(screen).toContain("Reading…");
    expect(screen).not.toMatch(/No findings|no devices|busy/);
  });
});

describe("tabs", () => {
  it("change by digit, arrow and click", () => {
    const view = busy();
    expect(view.press("3").screen()).toContain("[3 Memory]");
    expect(view.press(RIGHT).screen()).toContain("[4 System]");
    expect(view.press(`1${LEFT}`).screen()).toContain("[8 Health]");
    expect(view.click("5 Engines").screen()).toContain("[5 Engines]");
  });

  it.each([
    ["1", ["CPU", "RAM", "SM", "VRAM"]],
    ["2", ["CPU", "SM", "tensor", "NVDEC"]],
    ["3", ["RAM", "VRAM", "KV", "mem BW"]],
    ["4", ["power 0–400 W", "temp 0–100°C", "disk read 0–2 KiB/s"]],
  ])("tick their own series on tab %s", (digit, labels) => {
    const ticked = busy()
      .press(digit)
      .line(`[x] ${labels[0]}`)
      .split("[")
      .filter((box) => box.startsWith("x"));
    expect(ticked.map((box) => box.slice(3).trim())).toEqual(labels);
  });

  it("keep the host's series and each device's on charts of their own", () => {
    const view = busy();
    expect(view.screen()).toMatch(/╭ host ─+ CPU 25% {2}RAM 25% ╮/);
    expect(view.screen()).toMatch(/╭ ● gpu0 ─+ SM 70% {2}VRAM 75% ╮/);
    expect(view.click("[ ] tensor").click("[x] VRAM").screen()).toMatch(/╭ ● gpu0 ─+ SM 70% {2}tensor 20% ╮/);
    expect(view.click("[x] gpu0").press("2").screen()).not.toMatch(/gpu0 ─+ SM/);
  });

  it("name every value in a legend, however small the chart", () => {
    for (const [width, height] of [
      [40, 10],
      [60, 16],
      [80, 24],
    ]) {
      for (const digit of "1234") {
        const charts = busy(width, height)
          .press(digit)
          .screen()
          .split(/\[\d \w+\]/)[1];
        expect(charts).toMatch(/╭.*[A-Za-z…] \d/);
        expect(charts).not.toMatch(/(╭ ?(. )?\w+[ ─]+|(%| W|°C|\/s) +)\d/);
      }
    }
  });

  it("chart a split GPU's instances at first, when it has no SM of its own", () => {
    const devices = [aDevice({ partitions: [{ partition: "2", uuids: [], lanes: { sm: 0.4 } }] })];
    expect(viewOf([aSnapshot({ devices })]).screen()).toMatch(/gpu0 ─+ MIG 2 SM 40%/);
  });

  it("chart an endpoint's series once it is ticked in the list", () => {
    const view = busy();
    expect(view.screen()).not.toContain("╭ 127.0.0.1:9200");
    expect(view.press(`s${END}\r${ESCAPE}`).screen()).toMatch(/╭ 127.0.0.1:9200 ─+ queue_depth 7 ╮/);
    expect(view.screen()).toContain("[x] queue_depth 0–8");
  });

  it("draw series of one unit to one scale", () => {
    const pcie = { rxBytesPerSecond: 2 ** 20 };
    const devices = [aDevice({ pcie, nvlink: { rxBytesPerSecond: 3 * 2 ** 30 } })];
    expect(
      viewOf([aSnapshot({ devices })])
        .press("4")
        .screen(),
    ).toContain("[x] PCIe in  [x] NVLink in 0–3 GiB/s");

    const [chat] = busyNode().workloads;
    const shares = [...chat.shares, { uuid: "GPU-1", pids: [], memoryBytes: 2 ** 30 }];
    const history = viewOf([{ ...busyNode(), workloads: [{ ...chat, shares }] }]).press("6\r");
    expect(history.line("chat on gpu1")).toContain("memory 1.00 GiB (0–40 GiB)");
  });

  it("describe an engine", () => {
    const view = busy().press("5");
    expect(view.line("vllm")).toMatch(/⚠ vllm chat ─+ ✗ SLO violated/);
    expect(view.line("role")).toContain("role decode on gpu0 at 127.0.0.1:8000");
    expect(view.line("running")).toContain("running 12 waiting 3 tokens/s 700 prompt tokens/s – J/token 0.50");
    expect(view.line("KV blocks")).toContain("KV blocks 100/200 prefix hits 40% offload 8/s onboard –");
    expect(view.line("p95")).toContain("queue 12.0 ms → prefill – → decode – → TPOT 50.0 ms → end to end 2.50 s");
  });

  it("name an engine that is down, with the model that it served", () => {
    const [endpoint] = busyNode().endpoints;
    const endpoints = [{ ...endpoint, up: false, engine: "vllm", model: "chat", detail: "connection refused" }];
    const screen = viewOf([{ ...busyNode(), engines: [], endpoints }])
      .press("5")
      .screen();
    expect(screen).toContain("✗ 127.0.0.1:8000  vllm chat is down: connection refused");
    expect(screen).not.toContain("No inference engine found");
  });

  it("give findings with evidence and advice, and sources with their fix", () => {
    expect(busy().press("8").screen()).toMatch(
      /TPOT 50 ms\n +→ Add a replica.*✗ dcgm +failed +no host engine\n +→ Start nv-hostengine.*nvml +ok/s,
    );
  });

  it("give statistics, and filter them", () => {
    const view = viewOf(smSnapshots([0.2, 0.3, 0.7])).press("7");
    expect(view.line("gpu0  ")).toMatch(/^gpu0 SM 70.0% 40.0% 30.0% 26.5% 20.0% 70.0% 66.0%/);
    expect(view.press("/nothing\r").screen()).toContain("0 series");
  });
});

describe("workloads", () => {
  const names = (view: ReturnType<typeof busy>) =>
    [...view.screen().matchAll(/^(?:■| {2}└) (\S+(?: \d+)?)/gm)].map(([, name]) => name);

  it("are listed with their processes, strays and unused allocations, and can be sorted", () => {
    const view = busy().press("6");
    expect(names(view)).toEqual(["train", "python", "python", "chat", "PID 11", "notebook"]);
    expect(names(view.press("r"))).toEqual(["PID 11", "chat", "train", "python", "python", "notebook"]);
    expect(names(view.press("s"))[0]).toBe("chat");
    expect(names(view.click("WORKLOAD")).slice(0, 3)).toEqual(["chat", "notebook", "PID 11"]);
  });

  it("are filtered by what is typed, q included", () => {
    const view = busy().press("6/q");
    expect([names(view), view.quits]).toEqual([[], 0]);
    expect(names(view.press("\x7fPYTHON gpu1\r"))).toEqual(["train", "python", "python"]);
    expect(names(view.press(ESCAPE))).toHaveLength(6);
  });

  it("are split into jobs, each with its own row, colour and history, and the ranks of one job stay together", () => {
    const time = busyNode().time;
    const process = (pid: number, job: string, program: string, user: string) => {
      const host = { startedAt: time - 90_000, hostCpuCores: 0.75, hostMemoryBytes: 2 ** 30 };
      return { pid, job, program, user, name: "python", workload: "python", memoryBytes: 2 ** 30, ...host };
    };
    const processes = [
      process(1, "a", "train.py", "ann"),
      process(2, "a", "train.py", "ann"),
      process(3, "b", "eval.py", "bob"),
    ];
    const sharesOf = (...pids: number[]) => [{ uuid: "GPU-0", pids, memoryBytes: pids.length * 2 ** 30 }];
    const snapshot = aSnapshot({
      time,
      devices: [aDevice({ processes })],
      workloads: [{ id: "python", name: "python", kind: "process", shares: sharesOf(1, 2, 3) }],
      jobs: [
        { id: "a", name: "train.py", workload: "python", shares: sharesOf(1, 2) },
        { id: "b", name: "eval.py", workload: "python", shares: sharesOf(3) },
      ],
    });
    const view = viewOf([snapshot], 160).press("6");
    expect(names(view)).toEqual(["train.py", "train.py", "train.py", "eval.py"]);
    expect(view.line("ann")).toContain("ann 1m 30s 150% 2.00 GiB");
    const coloured = view.screen({ ...PLAIN, depth: "256" });
    const colourOf = (name: string) => new RegExp(`(\\d+)m■ [^■]*${name}`).exec(coloured)![1];
    expect(colourOf("train")).not.toBe(colourOf("eval"));
    expect(names(view.press("/bob\r"))).toEqual(["eval.py"]);
    expect(
      view
        .press("\r")
        .screen()
        .match(/\S+ on gpu0/g),
    ).toEqual(["eval.py on gpu0"]);
  });

  it("show all of a long filter", () => {
    expect(busy(80).press("6/a-filter-longer-than-the-column").screen()).toContain("/a-filter-longer-than-the-column_");
  });

  it("do not chart another whose id starts like theirs", () => {
    const node = busyNode();
    const workloads = node.workloads.map((one, index) => ({ ...one, id: index === 0 ? "job:1" : "job" }));
    expect(
      viewOf([{ ...node, workloads }])
        .press("6\r")
        .screen()
        .match(/\w+ on gpu\d/g),
    ).toEqual(["train on gpu1"]);
  });

  it("open their history, and the cursor follows its row when the order changes", () => {
    const view = busy().press(`6${DOWN.repeat(3)}r\r`);
    expect(view.line("chat on gpu0")).toContain("use 90% memory 40.0 GiB (0–40 GiB)");
    expect(view.press(ESCAPE).screen()).toContain("WORKLOAD");
  });
});

it("stands still while paused, and has missed nothing afterwards", () => {
  const [first, ...later] = smSnapshots([0.2, 0.4, 0.9]);
  const node = nodeOf([first]);
  const view = viewOf(feedOf(node)).press("7 ");
  const paused = view.screen();
  for (const snapshot of later) node.add(snapshot);
  expect(paused).toContain("PAUSED");
  expect(view.screen()).toBe(paused);
  expect(view.press("p").line("gpu0  ")).toMatch(/^gpu0 SM 90.0% 50.0% 40.0%/);
});

it("keeps the worst finding and the key bar in view under the help, and quits from there", () => {
  const view = busy(40, 10).press("?");
  expect(["chat is slow", "Help", "q quit"].map((text) => positionOf(view.screen(), text).y)).toEqual([1, 2, 9]);
  expect(view.press("qQ").quits).toBe(2);
});

it("takes pasted text for the filter, never for commands", () => {
  const paste = "\x1b[200~Tq7\r\x1b[201~";
  const view = busy().press(`7${paste}`);
  expect([view.quits, view.delivered]).toEqual([0, []]);
  expect(view.press(`/${paste}`).screen()).toContain("/Tq7_");
});

it("can be quit when a node is lost while its filter is being typed", () => {
  const node = nodeOf([busyNode()]);
  const view = viewOf(feedOf(node)).press("6/");
  node.lose("unreachable");
  expect(view.press("q").quits).toBe(1);
});

it("lists a fleet, opens a node, and shows no old number for one that is lost", () => {
  const [healthy, lost] = ["alpha", "beta"].map((hostname) => nodeOf([{ ...busyNode(), host: { hostname } }]));
  lost.lose("unreachable: connection refused");
  const view = viewOf(feedOf(healthy, lost), 160);
  expect(view.line("2 nodes")).toContain("2 nodes, 1 unreachable 1/2 busy 110/160 GiB 420 W");
  expect(view.line("⚠ alpha")).toMatch(/●◐ 1\/2 .*45% .*110\/160 GiB 50% 700 420 W ⚠ chat is slow/);
  expect(view.line("✗ beta")).toMatch(/(– )+✗ unreachable: conn/);
  expect(view.press("\r").screen()).toMatch(/✗ unreachable.*SM – {2}VRAM –/s);
  expect(view.press(ESCAPE).screen()).toContain("2 nodes");
});

it("tells nodes of one host name apart wherever it names them", () => {
  const nodes = ["a:1", "b:1"].map((address) => new Node(address, 60_000));
  for (const node of nodes) node.add(busyNode());
  expect(viewOf(feedOf(...nodes)).screen()).not.toContain("node-1");
});

describe("a large fleet", () => {
  function nodeWith(hostname: string, changes: Partial<Snapshot>) {
    return nodeOf([{ ...busyNode(), findings: [], sources: [], host: { hostname }, ...changes }]);
  }
  function fleet() {
    const lost = nodeWith("n3", {});
    lost.lose("unreachable: connection refused");
    const [warning] = busyNode().findings;
    const nodes = [
      nodeWith("n10", { devices: [aDevice({ powerWatts: 900 })] }),
      nodeWith("n2", { findings: [warning] }),
      lost,
      nodeWith("n4", { findings: [{ ...warning, severity: "critical" }] }),
      nodeWith("n5", { sources: [{ source: "dcgm", state: "degraded" }] }),
    ];
    return viewOf(feedOf(...nodes), 80, 24);
  }
  const names = (view: ReturnType<typeof fleet>) => view.screen().match(/(?<=^. )n\d+/gm);

  it("is listed worst first, with an unreachable node among the worst", () => {
    expect(names(fleet())).toEqual(["n4", "n3", "n2", "n5", "n10"]);
  });

  it("puts a node that must be drained first, and never calls one of unknown health fine", () => {
    const reasons = [{ kind: "unreadable" as const, summary: "gpu1 gives no readings." }];
    const blindSpots = [{ source: "kernel-log", summary: "The kernel log is closed." }];
    const nodes = [
      nodeWith("n1", { health: { verdict: "ok", action: "none", reasons: [], blindSpots } }),
      nodeWith("n2", { health: { verdict: "unknown", action: "none", reasons, blindSpots } }),
      nodeWith("n3", { health: { verdict: "drain", action: "reboot", reasons, blindSpots } }),
    ];
    const view = viewOf(feedOf(...nodes), 200);
    expect(names(view)).toEqual(["n3", "n2", "n1"]);
    expect(view.line("⚠ n3")).toContain("DRAIN ✗ gpu1 gives no readings.");
    expect(view.line("⚠ n2")).toContain("Health unknown: gpu1 gives no readings.");
    expect(view.press("\r8").screen()).toMatch(/✗ drain +action: reboot.*not seen: The kernel log is closed/s);
  });

  it("is sorted by key and by click, and what has no figure comes last", () => {
    const view = fleet();
    expect(names(view.press("s"))).toEqual(["n2", "n3", "n4", "n5", "n10"]);
    expect(names(view.click("POWER"))).toEqual(["n10", "n2", "n4", "n5", "n3"]);
    expect(names(view.press("r"))).toEqual(["n2", "n4", "n5", "n10", "n3"]);
  });

  it("is filtered, while the header goes on telling of all nodes", () => {
    const view = fleet().press("/refused\r");
    expect(names(view)).toEqual(["n3"]);
    expect(view.screen()).toMatch(/5 nodes, 1 unreachable.*\nn4 ✗ chat is slow/);
  });
});
