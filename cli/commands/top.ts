import type { Command } from "../command.ts";

export const top: Command = { name: "top", summary: "", settings: [], examples: [], run: async () => 1 };
