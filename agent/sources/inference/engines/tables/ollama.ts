import type { EngineTable } from "./table.ts";

export const OLLAMA_PATH = "/api/ps";
export const OLLAMA_PORT = 11434;

// It has no series. Its list of loaded models is read instead.
export const ollama: EngineTable = {
  engine: "ollama",
  title: "Ollama",
  programs: [
    {
      pattern: /^ollama (?:serve|start)$/,
      port: { variable: "OLLAMA_HOST", defaults: [OLLAMA_PORT], path: OLLAMA_PATH },
    },
  ],
  ownsChildren: true,
  prefixes: [],
};
