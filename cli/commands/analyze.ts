import type { Command } from "../command.ts";

export const analyze: Command = { name: "analyze", summary: "", settings: [], examples: [], run: async () => 1 };
