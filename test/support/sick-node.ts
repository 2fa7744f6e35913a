// A node's kernel log, PCI bus, network ports and state folder, as files that a test can change.
import { appendFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./processes.ts";

/** The address of the simulated driver's GPU with this index. */
export const addressOf = (index: number) => `0000:${(0x18 + index).toString(16)}:00.0`;

export const xidText = (index: number, xid: number, rest = "something happened") =>
  `NVRM: Xid (PCI:${addressOf(index).slice(0, -2)}): ${xid}, ${rest}`;

interface Card {
  vendor?: string;
  class?: string;
  device?: string;
  /** `null` leaves it unbound. */
  driver?: string | null;
  virtual?: boolean;
  offBus?: boolean;
}

export function nodeFiles() {
  const root = scratch();
  const [sys, proc, state, log] = ["sys", "proc", "state", "kmsg"].map((name) => join(root, name));
  let sequence = 0;

  function write(path: string, content: string | Buffer) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }

  function reboot(uptimeSeconds = 5000) {
    write("proc/sys/kernel/random/boot_id", `${crypto.randomUUID()}\n`);
    write("proc/uptime", `${uptimeSeconds}.00 1.00\n`);
    write("kmsg", "");
  }
  reboot();

  return {
    root,
    sys,
    proc,
    state,
    log,
    write,
    reboot,
    flags: { "sys-root": sys, "proc-root": proc, "state-dir": state, "kernel-log": log },
    args: ["--sys-root", sys, "--proc-root", proc, "--state-dir", state, "--kernel-log", log],
    /** Adds records in the form of /dev/kmsg. */
    say(...texts: string[]) {
      const records = texts.map((text) => `4,${++sequence},${4_900_000_000 + sequence},-;${text}\n`);
      appendFileSync(log, records.join(""));
    },
    plug(address: string, card: Card = {}) {
      const { vendor = "0x10de", device = "0x2330", driver = "nvidia" } = card;
      const folder = `sys/bus/pci/devices/${address}`;
      rmSync(join(root, folder), { recursive: true, force: true });
      write(`${folder}/vendor`, `${vendor}\n`);
      write(`${folder}/class`, `${card.class ?? "0x030200"}\n`);
      write(`${folder}/device`, `${device}\n`);
      write(`${folder}/config`, Buffer.from(card.offBus ? [0xff, 0xff] : [0xde, 0x10]));
      if (driver) symlinkSync(`../../drivers/${driver}`, join(root, folder, "driver"));
      if (card.virtual) symlinkSync(`../${addressOf(0)}`, join(root, folder, "physfn"));
    },
    unplug: (address: string) => rmSync(join(sys, "bus/pci/devices", address), { recursive: true }),
    setPort(adapter: string, files: Record<string, string | number>) {
      for (const [file, value] of Object.entries(files)) {
        write(`sys/class/infiniband/${adapter}/ports/1/${file}`, `${value}\n`);
      }
    },
  };
}

export type NodeFiles = ReturnType<typeof nodeFiles>;
