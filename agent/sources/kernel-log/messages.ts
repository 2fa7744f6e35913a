// The messages of NVIDIA's kernel modules. Every pattern starts at the start of the text, because a process chooses
// its own name, and the kernel repeats that name in the middle of many messages.
import type { LoggedError } from "../../model/node-state.ts";
import { pciAddress } from "../../model/pci.ts";
import { isNvLink5Xid, XID_FELL_OFF_BUS, XID_RECOVERY_ACTION } from "../../model/xids.ts";

/** Its `count` is 0 where it only repeats an earlier message in other words. */
export type ErrorMessage = Omit<LoggedError, "key" | "order" | "time">;

const ADDRESS = String.raw`([\da-fA-F]{4,8}:[\da-fA-F]{2}:[\da-fA-F]{2}(?:\.[0-7])?)`;
const XID = new RegExp(String.raw`^NVRM: Xid \((?:PCI:)?${ADDRESS}(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (\d{1,5}),`);
const SXID = new RegExp(String.raw`^nvidia-nvswitch\d*: SXid \(PCI:${ADDRESS}\): (\d{1,6}), (Fatal|Non-fatal)`);
const IDENTITY = new RegExp(String.raw`^NVRM: GPU at (?:PCI:)?${ADDRESS}: (GPU-[\da-f-]{36})`);
const FELL_OFF = new RegExp(`^NVRM: GPU (?:at )?(?:PCI:)?${ADDRESS}(?:: GPU)? has fallen off the bus`);
/** At its load the driver says this in one record of three lines, which `dmesg` prints apart. */
const LOAD_REPORT = new RegExp(`^NVRM: The NVIDIA GPU ${ADDRESS}`);
const LOAD_REPORT_MIDDLE = /^NVRM: \(PCI ID: /;
/** The kernel's device writes a newline in a record as `\x0a`, and rsyslog as `#012`. */
const LOAD_REPORT_END = /(?:^|\n|\\x0a|#012) *NVRM: fallen off the bus/;

/** A name has at most 15 bytes, which the kernel may write as four characters each. */
const PROCESS = /^ pid=(\d{1,10})(?:, name=(.{1,60}?))?,/;
// These two are too long to fit into a process's name.
const NVLINK_SEVERITY = /\b(Fatal|Nonfatal) +XC\d +i\d +Link +-?\d+ +\(0x/;
const RECOVERY = /GPU recovery action changed from 0x([\da-f]{1,8}) \([^)]{0,60}\) to 0x([\da-f]{1,8}) /;

function xidMessage(address: string, code: number, rest: string): ErrorMessage {
  const [, pid, processName] = PROCESS.exec(rest) ?? [];
  const message: ErrorMessage = { kind: "xid", code, address, count: 1, pid: Number(pid) || undefined, processName };
  if (isNvLink5Xid(code)) message.fatal = NVLINK_SEVERITY.exec(rest)?.[1] === "Fatal";
  const [, from, to] = (code === XID_RECOVERY_ACTION && RECOVERY.exec(rest)) || [];
  if (from && to) message.recovery = { from: Number.parseInt(from, 16), to: Number.parseInt(to, 16) };
  return message;
}

const MAX_GPUS = 1024;

/** Reads the texts of one log in order, since some messages complete or repeat the one before. */
export class MessageReader {
  #uuids = new Map<string, string>();
  /** A GPU that falls off the bus is reported as XID 79 and in words. This holds the form that has come alone so far. */
  #lossReports = new Map<string, "xid" | "words">();
  #loadReportAddress: string | undefined;

  copy(): MessageReader {
    const copy = new MessageReader();
    copy.#uuids = new Map(this.#uuids);
    copy.#lossReports = new Map(this.#lossReports);
    copy.#loadReportAddress = this.#loadReportAddress;
    return copy;
  }

  read(text: string): ErrorMessage | undefined {
    const message = this.#errorIn(text);
    if (message) message.uuid = this.#uuids.get(message.address);
    return message;
  }

  #errorIn(text: string): ErrorMessage | undefined {
    const xid = XID.exec(text);
    if (xid) {
      const message = xidMessage(addressIn(xid), Number(xid[2]), text.slice(xid[0].length));
      if (message.code === XID_FELL_OFF_BUS && this.#repeatsLoss(message.address, "xid")) message.count = 0;
      return message;
    }
    const sxid = SXID.exec(text);
    if (sxid)
      return { kind: "sxid", code: Number(sxid[2]), address: addressIn(sxid), count: 1, fatal: sxid[3] === "Fatal" };

    const identity = IDENTITY.exec(text);
    if (identity?.[2] && this.#uuids.size < MAX_GPUS) this.#uuids.set(addressIn(identity), identity[2]);

    const address = this.#lostGpuIn(text);
    if (!address) return undefined;
    return { kind: "xid", code: XID_FELL_OFF_BUS, address, count: this.#repeatsLoss(address, "words") ? 0 : 1 };
  }

  #lostGpuIn(text: string): string | undefined {
    const fellOff = FELL_OFF.exec(text);
    if (fellOff) return addressIn(fellOff);
    // The report of a GPU that the driver does not support starts in the same way, so only the end decides.
    const start = LOAD_REPORT.exec(text);
    const address = start ? addressIn(start) : this.#loadReportAddress;
    const isLost = LOAD_REPORT_END.test(text);
    const goesOn = !isLost && (start !== null || LOAD_REPORT_MIDDLE.test(text));
    this.#loadReportAddress = goesOn ? address : undefined;
    return isLost ? address : undefined;
  }

  #repeatsLoss(address: string, form: "xid" | "words"): boolean {
    const earlier = this.#lossReports.get(address);
    if (earlier !== undefined && earlier !== form) return this.#lossReports.delete(address);
    if (this.#lossReports.size < MAX_GPUS) this.#lossReports.set(address, form);
    return false;
  }
}

/** A flood names the same device line after line. */
let lastAddress = { text: "", address: "" };

function addressIn([, text = ""]: RegExpExecArray): string {
  if (text !== lastAddress.text) lastAddress = { text, address: pciAddress(text) ?? "" };
  return lastAddress.address;
}
