import type { Command } from "../command.ts";

export const probe: Command = { name: "probe", summary: "", settings: [], examples: [], run: async () => 1 };
