import { readSmallFile } from "../../access/procfs/files.ts";
import { procRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";
import { parseUptime } from "./parse.ts";

/** All that a verdict needs of the host. The whole host source would start a process for its inventory. */
export const uptime: SourceGroup = {
  settings: [],
  create: ({ setting }) => [
    {
      name: "host",
      phase: "hardware",
      sample() {
        const uptimeSeconds = parseUptime(readSmallFile(`${setting(procRoot)}/uptime`) ?? "");
        return { state: "ok", facts: { host: [{ uptimeSeconds }] } };
      },
    },
  ],
};
