import type { Command } from "../command.ts";

export const record: Command = { name: "record", summary: "", settings: [], examples: [], run: async () => 1 };
