import type { HelpEntry } from "../../../toolkit/terminal/widgets/help.ts";

export const HELP: readonly HelpEntry[] = [
  ["q Q", "quit"],
  ["space p", "pause and go on"],
  ["1-8 ← →", "choose a tab; tabs, boxes and buttons can be clicked"],
  ["↑ ↓ j k", "scroll or select; also the wheel, PgUp, PgDn, Home, End"],
  ["s d", "charts: choose the series, choose the devices"],
  ["s r /", "Workloads and nodes: sort, reverse, filter (the Table has / too)"],
  ["Enter Esc", "open a workload's history or a node; go back"],
  ["a x", "Workloads of this machine: show a process's arguments; end it"],
  ["c", "copy or save the table or the metadata"],
  ["b B", "copy a whole bug report; save it to a file"],
  ["v C", "devices as cards, rows or a grid; next colour theme"],
  ["R", "reset the session energy"],
  ["[ ] { } 0", "replay: seek by 10 s, by a tenth, to the start"],
  [", . - +", "replay: step by one snapshot; slower, faster"],
  ["", ""],
  ["● ◐ ○", "busy; held but idle; idle"],
  ["⚠ ✗", "has a finding; down"],
  ["– ∪ ◂", "no reading; unified memory; the lane that limits"],
  ["■ □ ▪", "memory of a workload, hollow as far as its KV cache is free; memory of nobody known"],
];
