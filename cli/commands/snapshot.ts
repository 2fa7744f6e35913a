import type { Command } from "../command.ts";

export const snapshot: Command = { name: "snapshot", summary: "", settings: [], examples: [], run: async () => 1 };
