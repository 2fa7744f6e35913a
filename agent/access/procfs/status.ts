import { readSmallFile } from "./files.ts";

export interface ProcessStatus {
  /** The real user. */
  uid?: number;
  /** The resident set, in which pages that are shared with other processes count in full. */
  residentBytes?: number;
}

function numberIn(text: string, line: RegExp, unit = 1): number | undefined {
  const digits = line.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits) * unit;
}

export function readStatus(root: string, pid: number): ProcessStatus {
  const text = readSmallFile(`${root}/${pid}/status`) ?? "";
  return {
    uid: numberIn(text, /^Uid:\s+(\d{1,10})/m),
    residentBytes: numberIn(text, /^VmRSS:\s+(\d{1,12}) kB/m, 1024),
  };
}
