import { type Answers, drawTable, fakeTool } from "./tool.ts";

const GIB = 2 ** 30;

/** One die. Dies with the same `serial` are one card, and each repeats that card's `watts`. */
export function aDie(index: number, fields: Partial<Die> = {}): Die {
  return {
    index,
    npu: index,
    model: "RBLN-CA22",
    status: "normal",
    serial: `${9000 + index}`.padStart(16, "0"),
    uuid: `aaaaaaaa-0000-4000-8000-${`${index}`.padStart(12, "0")}`,
    busId: `0000:${(0x40 + index).toString(16)}:00.0`,
    celsius: 40 + index,
    watts: 50 + index,
    percent: 25,
    usedBytes: 2 * GIB,
    totalBytes: 16 * GIB,
    contexts: [],
    ...fields,
  };
}

export interface Die {
  index: number;
  npu: number;
  model: string;
  serial: string;
  uuid: string;
  busId: string;
  status: string;
  celsius: number;
  watts: number;
  percent: number;
  usedBytes: number;
  totalBytes: number;
  contexts: { pid: number; name: string; bytes: number; percent: number }[];
  /** Replaces keys of its JSON. */
  json?: object;
}

/** The four dies of an ATOM Max, from `rbln${first}` on. */
export function aMaxCard(first: number, watts: number) {
  return [0, 1, 2, 3].map((die) => aDie(first + die, { model: "RBLN-CA25", serial: aDie(first).serial, watts }));
}

export function rebellionsJson(dies: Die[]) {
  const devices = dies.map((die) => ({
    npu: die.npu,
    name: die.model,
    sid: die.serial,
    uuid: die.uuid,
    device: `rbln${die.index}`,
    status: die.status,
    fw_ver: "3.1.0",
    pci: { dev: "0x1220", bus_id: die.busId, numa_node: "1", link_speed: "32.0GT/s", link_width: "8" },
    temperature: `${die.celsius}C`,
    card_power: `${Math.round(die.watts * 1e6)}uW`,
    pstate: "P2",
    memory: { used: `${die.usedBytes}`, total: `${die.totalBytes}` },
    util: die.percent.toFixed(1),
    ...die.json,
  }));
  const contexts = dies.flatMap((die) =>
    die.contexts.map(({ pid, name, bytes, percent }, number) => ({
      ctx_id: `${10 * die.index + number}`,
      npu: die.npu,
      process: name,
      pid: `${pid}`,
      memalloc: `${bytes}`,
      status: "idle",
      util_info: percent.toFixed(1),
    })),
  );
  return `${JSON.stringify({ KMD_version: "3.1.1", devices, contexts }, null, 2)}\n`;
}

export function rebellionsTable(dies: Die[]) {
  const gib = (bytes: number) => `${(bytes / GIB).toFixed(1)}GiB`;
  const rows = dies.map((die, place) => {
    const [model, power] = die.serial === dies[place - 1]?.serial ? ["", ""] : [die.model, `${die.watts.toFixed(1)}W`];
    const memory = `${gib(die.usedBytes)} / ${gib(die.totalBytes)}`;
    return [
      `${die.npu}`,
      model,
      `rbln${die.index}`,
      die.busId,
      `${die.celsius}C`,
      power,
      "P2",
      memory,
      `${die.percent}`,
    ];
  });
  const contexts = dies.flatMap((die) =>
    die.contexts.map(({ pid, name, bytes }, number) => [
      `${die.npu}`,
      name,
      `${pid}`,
      `${10 * die.index + number}`,
      gib(bytes),
    ]),
  );
  const headings = ["NPU", "Name", "Device", "PCI BUS ID", "Temp", "Power", "Perf", "Memory(used/total)", "Util"];
  return [
    "Thu Jan 1 00:00:00 2026\n",
    drawTable(headings, [rows], "Device Information KMD ver: 3.1.1"),
    drawTable(
      ["NPU", "Process", "PID", "CTX", "Memalloc"],
      [contexts.length > 0 ? contexts : [Array(5).fill("N/A")]],
      "Context Information",
    ),
  ].join("");
}

export function rebellionsAnswers(dies: Die[], json = true): Answers {
  return { "": rebellionsTable(dies), ...(json && { "--json": rebellionsJson(dies), "-j": rebellionsJson(dies) }) };
}

export function fakeRebellions(
  dies = [aDie(0), aDie(1)],
  { program = "rbln-smi", json = true, folder = undefined as string | undefined } = {},
) {
  const tool = fakeTool(program, rebellionsAnswers(dies, json), folder);
  return {
    ...tool,
    flags: ["--rbln-command", tool.path],
    set: (next: Die[]) => tool.answer(rebellionsAnswers(next, json)),
  };
}
