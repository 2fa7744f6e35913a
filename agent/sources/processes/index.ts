import { option } from "../../../common/settings/setting.ts";
import { oneOf } from "../../../common/settings/values.ts";
import { deviceFilePattern } from "../../access/procfs/device-files.ts";
import { procRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

export const workloadName = option({
  flag: "workload-name",
  placeholder: "KIND",
  help: "name a workload that is a bare process after its executable (process) or its script (program)",
  type: oneOf(["process", "program"]),
  default: "process",
});

/** `isCommand` tells the processes that the agent was asked to run from those that it starts for its own readings. */
export function processesBeside(isCommand: (pid: number) => boolean): SourceGroup {
  return {
    settings: [workloadName],
    async create({ setting, clock, vendors }) {
      const [{ processesSource }, { withDetails }, { userNamer }, { isCopy, viewOf }] = await Promise.all([
        import("./source.ts"),
        import("./details.ts"),
        import("./users.ts"),
        import("../../access/procfs/namespace.ts"),
      ]);
      const root = setting(procRoot);
      const deviceFile = deviceFilePattern(vendors);
      const identities = processesSource(root, deviceFile, clock, () => viewOf(root, deviceFile), isCommand);
      const nameOfUser = userNamer(() => !isCopy(root) && viewOf(root, deviceFile) === "host");
      const namesWorkloadsByProgram = setting(workloadName) === "program";
      return [withDetails(identities, { root, clock, nameOfUser, namesWorkloadsByProgram })];
    },
  };
}

export const processes = processesBeside(() => false);
