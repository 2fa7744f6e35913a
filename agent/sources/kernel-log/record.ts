// Takes the header off a line of the kernel log, in each form in which people read or save that log.

export interface KernelRecord {
  /** The header, which tells this line from others with the same text. It is empty where the log has none. */
  stamp: string;
  secondsSinceBoot?: number;
  /** Unix milliseconds, where the header is a date. */
  time?: number;
  text: string;
}

/** `/dev/kmsg`: priority, sequence number, microseconds and flags. */
const DEVICE_HEADER = /^(\d{1,4}),(\d{1,20}),(\d{1,20}),[^;]{0,200};/;
/** `dmesg --raw` starts with the priority, and `dmesg --decode` with the facility and the level. */
const PRIORITY = /^<(\d{1,4})>/;
const FACILITY = /^([a-z\d]{3,8}) {0,3}:[a-z]{3,6} {0,3}: /;
const ISO_DATE = String.raw`\d{4}-\d\d-\d\dT[\d:.,]{8,18}(?:Z|[+-]\d\d:?\d\d)?`;
/** The times of syslog and of journalctl's `short`, `-iso`, `-full`, `-unix`, and `-monotonic` or `-delta`. */
const SYSLOG_TIMES = [
  String.raw`\S{3,5} [ \d]?\d [\d:.]{8,15}`,
  ISO_DATE,
  String.raw`\S{2,5} \d{4}-\d\d-\d\d [\d:.]{8,15} \S{1,6}`,
  String.raw`\d{10}\.\d{6}`,
  String.raw`\[[ \d.<>*]{1,48}\]`,
];
/** `journalctl -k` and syslog: a time, the host unless it is left out, and the name of the sender. */
const SYSLOG_HEADER = new RegExp(String.raw`^(?:${SYSLOG_TIMES.join("|")})(?: [\w.-]{1,253})? kernel: `);
/** `dmesg` gives seconds or a date in brackets, perhaps followed by the calling thread, or else an ISO date. */
const DMESG_HEADER = new RegExp(String.raw`^(?:\[([^\]]{1,48})\](?: ?\[ *[TC]\d{1,10}\])?|(${ISO_DATE})) `);
const SECONDS = /^ *\d+\.\d+/;
const DATE_WITH_YEAR = /^\d{4}-|:\d\d \d{4}$/;

/** The low three bits of a priority are the level. The rest is the facility, and only the kernel can write facility 0. */
function isKernelPriority(priority: string): boolean {
  return Number(priority) < 8;
}

/** An entry of `journalctl -o json`. The journal itself sets the fields that start with `_`, so no program can. */
function parseJournalEntry(line: string): KernelRecord | undefined {
  let entry: Record<string, unknown>;
  try {
    entry = JSON.parse(line);
  } catch {
    return { stamp: "", text: line };
  }
  const { _TRANSPORT: transport, SYSLOG_FACILITY: facility = "0", __REALTIME_TIMESTAMP: microseconds } = entry;
  if (transport === undefined) return { stamp: "", text: line };
  if (transport !== "kernel" || facility !== "0") return undefined;
  const message = entry.MESSAGE;
  // The journal gives a message that is not printable, as a process's name can make it, as a list of bytes.
  const text = Array.isArray(message) ? Buffer.from(message).toString("latin1") : String(message);
  return { stamp: String(microseconds), time: Number(microseconds) / 1000 || undefined, text };
}

/** `undefined` for a line that a program wrote into the log, where the form tells. */
export function parseRecord(line: string): KernelRecord | undefined {
  const device = DEVICE_HEADER.exec(line);
  if (device) {
    const [header, priority = "", sequence, microseconds] = device;
    if (!isKernelPriority(priority)) return undefined;
    const stamp = `${sequence},${microseconds}`;
    return { stamp, secondsSinceBoot: Number(microseconds) / 1e6, text: line.slice(header.length) };
  }

  if (line.startsWith("{")) return parseJournalEntry(line);

  const priority = PRIORITY.exec(line);
  const facility = FACILITY.exec(line);
  if (priority && !isKernelPriority(priority[1] ?? "")) return undefined;
  if (facility && facility[1] !== "kern") return undefined;
  const rest = line.slice((priority ?? facility)?.[0].length ?? 0);

  const syslog = SYSLOG_HEADER.exec(rest)?.[0] ?? "";
  const [header = "", bracketed, isoDate] = DMESG_HEADER.exec(rest.slice(syslog.length)) ?? [];
  const when = bracketed ?? isoDate ?? "";
  const time = DATE_WITH_YEAR.test(when) ? Date.parse(when.replace(",", ".")) : Number.NaN;
  return {
    stamp: when.trim() || syslog,
    secondsSinceBoot: SECONDS.test(when) ? Number.parseFloat(when) : undefined,
    time: Number.isNaN(time) ? undefined : time,
    text: rest.slice(syslog.length + header.length).trim(),
  };
}
