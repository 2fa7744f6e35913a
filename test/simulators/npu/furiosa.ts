import { type Answers, drawTable, fakeTool } from "./tool.ts";

const GIB = 2 ** 30;

/** `2024.1` has only tables, `2025.2` no memory, and `2026.4` no liveness. `warboy` is `furiosactl`. */
export type Version = "2024.1" | "2025.2" | "2026.1" | "2026.4" | "warboy";

export interface Card {
  index: number;
  uuid: string;
  serial: string;
  busId: string;
  liveness: string;
  celsius: number;
  watts: number;
  /** Of each core. */
  percents: number[];
  usedBytes: number;
  totalBytes: number;
  processes: { pid: number; command: string; cores: [number, number] }[];
  /** Replaces keys of its `info` JSON. */
  json?: object;
}

export function aCard(index: number, fields: Partial<Card> = {}): Card {
  return {
    index,
    serial: `RNG${`${index}`.padStart(12, "7")}`,
    liveness: "alive",
    uuid: `BBBBBBBB-0000-4000-8000-${`${index}`.padStart(12, "0")}`,
    busId: `0000:${(0xa0 + index).toString(16)}:00.0`,
    celsius: 55.5,
    watts: 120 + index,
    percents: [80, 80, 80, 80, 40, 40, 40, 40],
    usedBytes: 12 * GIB,
    totalBytes: 47.5 * GIB,
    processes: [],
    ...fields,
  };
}

function infoOf(card: Card, version: Version) {
  const kinds = {
    warboy: { product_name: "warboy" },
    "2026.4": { arch: "RNGD", power_limit: "300 W", core_clock: "2000 MHz" },
  };
  return {
    ...(kinds[version] ?? { arch: "rngd", core_clock: version === "2026.1" ? "2000 MHz" : "N/A" }),
    dev_name: `npu${card.index}`,
    device_uuid: card.uuid,
    device_sn: card.serial,
    firmware: "1.9.0, abc1234",
    temperature: `${card.celsius.toFixed(2)}°C`,
    power: `${card.watts.toFixed(2)} W`,
    pci_bdf: card.busId,
    ...card.json,
  };
}

function statusOf(card: Card, version: Version) {
  const memory = { used_size: card.usedBytes, total_size: card.totalBytes };
  return {
    device: `npu${card.index}`,
    ...(version === "2026.4" ? { memory } : { liveness: card.liveness }),
    ...(version === "2026.1" && { memory: { DRAM: memory } }),
    pe_utilizations: card.percents.map((pe_utilization, pe_core) => ({ pe_core, pe_utilization })),
  };
}

export function furiosaAnswers(cards: Card[], version: Version): Answers {
  const json = (entries: object[]) => `${JSON.stringify(entries)}\n`;
  const infos = cards.map((card) => infoOf(card, version));
  const held = cards.flatMap((card) =>
    card.processes.map((process) => ({ ...process, card, pes: `npu${card.index}pe${process.cores.join("-")}` })),
  );
  const ps = drawTable(
    ["NPU", "PID", "CMD"],
    held.map(({ pes, pid, command }) => [[pes, `${pid}`, command]]),
  );
  if (version === "warboy") {
    const lines = held.map(
      ({ pes, pid, command, card, cores }) =>
        `2026-01-01T00:00:00.5Z  ${pid}  ${pes}  ${card.percents[cores[0]]}  90  10  ${command}\n`,
    );
    const top = `Datetime  PID  Device  NPU(%)  Comp(%)  I/O(%)  Command\n${lines.join("")}`;
    return { "info --format json": json(infos), ps, "top --interval 500": top };
  }
  if (version === "2024.1") {
    const keys = [
      "arch",
      "dev_name",
      "device_uuid",
      "device_sn",
      "firmware",
      "temperature",
      "power",
      "core_clock",
      "pci_bdf",
    ];
    const headings = ["Arch", "Device", "UUID", "S/N", "Firmware", "Temp.", "Power", "Clock", "PCI-BDF"];
    const blocks = cards.map((card) =>
      card.percents.map((percent, core) => [
        core === 1 ? `npu${card.index}` : "",
        `Core ${core}: ${percent.toFixed(2)}%,`,
      ]),
    );
    return {
      "info --format full": drawTable(
        headings,
        infos.map((info) => [keys.map((key) => info[key])]),
      ),
      status: drawTable(["Device", "Core Utilization"], blocks),
      ps,
    };
  }
  return {
    "info --format json": json(infos),
    "status --format json": json(cards.map((card) => statusOf(card, version))),
    "ps --format json": json(
      held.map(({ pid, card, cores, command }) => ({
        pid,
        dev_name: `npu${card.index}:[${cores.join(", ")}]`,
        cmdline: command,
      })),
    ),
    version: `- furiosa-smi\n  ${version}.0\n\n- device driver\n  2026.2.0, def5678\n`,
  };
}

export function fakeFuriosa(
  cards = [aCard(0), aCard(1)],
  { version = "2026.1" as Version, folder = undefined as string | undefined } = {},
) {
  const tool = fakeTool(version === "warboy" ? "furiosactl" : "furiosa-smi", furiosaAnswers(cards, version), folder);
  return {
    ...tool,
    flags: ["--furiosa-command", tool.path],
    set: (next: Card[]) => tool.answer(furiosaAnswers(next, version)),
  };
}
