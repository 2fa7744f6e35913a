import type { Command } from "../command.ts";

export const serve: Command = { name: "serve", summary: "", settings: [], examples: [], run: async () => 1 };
