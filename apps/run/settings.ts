import { option, toggle } from "../../common/settings/setting.ts";
import { duration } from "../../common/settings/values.ts";

export const recordFor = option({
  flag: "duration",
  placeholder: "DURATION",
  help: "stop after this long instead of at Ctrl-C",
  type: duration("100ms", "720h"),
});

export const overwrite = toggle({ flag: "overwrite", help: "replace FILE if it exists" });
