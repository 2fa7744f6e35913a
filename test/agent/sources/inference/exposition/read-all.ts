import { readExposition } from "../../../../../agent/sources/inference/exposition/reader.ts";
import { parseLabels, parseNumber, textOf } from "../../../../../agent/sources/inference/exposition/values.ts";

export async function readAll(body: string | Buffer) {
  const series: { name: string; labels: Record<string, string>; value?: number }[] = [];
  const { malformed } = await readExposition(Buffer.from(body), {
    select: (name) => (text, value) => {
      const raw = parseLabels(text);
      const labels = Object.fromEntries([...(raw ?? [])].map(([key, one]) => [key, textOf(one)]));
      return raw !== undefined && series.push({ name, labels, value: parseNumber(value) }) > 0;
    },
  });
  return { series, malformed };
}
