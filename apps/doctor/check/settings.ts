import { option, toggle } from "../../../common/settings/setting.ts";
import { duration } from "../../../common/settings/values.ts";

export const json = toggle({ flag: "json", help: "print the verdict as JSON" });

export const clear = toggle({
  flag: "clear",
  help: "note in the state folder that the node was repaired, which ends its stored faults",
  flagOnly: true,
});

export const wait = option({
  flag: "wait",
  placeholder: "DURATION",
  help: "how long after its start the command answers with what it has; a slow driver may need more",
  type: duration("500ms", "5m"),
  default: "2.6s",
});
