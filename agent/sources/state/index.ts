import { option, type Settings } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import { procRoot } from "../../model/settings.ts";
import type { Source, SourceGroup } from "../../model/source.ts";

const stateDir = option({
  flag: "state-dir",
  placeholder: "DIR",
  help: "where faults are kept, so that the verdict survives a restart; without it, systemd's $STATE_DIRECTORY",
  type: path,
});

export function stateFolder(setting: Settings): string | undefined {
  // systemd separates the folders of a unit that has several with colons.
  return setting(stateDir) ?? (process.env.STATE_DIRECTORY?.split(":")[0] || undefined);
}

const NO_FOLDER: Source = {
  name: "state",
  phase: "hardware",
  sample: () => ({
    state: "disabled",
    detail: "nothing is stored, so a restart forgets the faults that the kernel log no longer holds",
    fix: "Name a folder with --state-dir.",
  }),
};

export const state: SourceGroup = {
  settings: [stateDir],
  async create({ setting }) {
    const folder = stateFolder(setting);
    if (folder === undefined) return [NO_FOLDER];
    return [(await import("./source.ts")).stateSource(folder, setting(procRoot))];
  },
};
