import { counted } from "../../../../../common/text/format.ts";
import { readPicker } from "../../engines/picker.ts";
import { readEngines } from "../../engines/read.ts";
import type { SteadySums } from "../../engines/steady-sums.ts";
import { MAX_PLAIN_SERIES, readPlainSeries } from "../../exposition/plain.ts";
import { type Answer, Refusal } from "./client.ts";
import type { EndpointReading } from "./reader.ts";

/** What an answer says, or a `Refusal` when it is no metrics. Where none are `expected`, it takes more to convince. */
export async function readMetrics(answer: Answer, expected: boolean, sums: SteadySums): Promise<EndpointReading> {
  const { body, contentType } = answer;
  // The content type proves little: Flask and Express call any text HTML.
  if (/^(?:\xef\xbb\xbf)?\s*</.test(body.toString("latin1", 0, 256))) {
    throw new Refusal("its answer is HTML, not metrics", "FORMAT");
  }
  const { engines, series, malformed, leftOut, enableGauges, isRouter } = await readEngines(body, sums);
  const isBinary = malformed > series && body.includes(0);
  if (isBinary) throw new Refusal("its answer is binary, not metrics", "FORMAT");
  const isEmpty = series + malformed === 0;
  const isDeclared = /version=0\.0\.4|openmetrics/.test(contentType);
  // An engine can have nothing to report before its first request.
  const convinces = isEmpty ? expected || isDeclared : series > (expected || isDeclared ? 0 : malformed);
  if (!convinces) throw new Refusal("its answer is not Prometheus text", "FORMAT");

  const plain = engines.length === 0 ? await readPlainSeries(body) : undefined;
  const picker = engines.length === 0 ? await readPicker(body, sums) : undefined;
  const omissions = [
    malformed > 0 && `${counted(malformed, "malformed line")} skipped`,
    leftOut,
    isRouter && "it is no engine, because its requests are those of the servers that its labels name",
    picker?.leftOut,
    enableGauges && "it reports neither its queue nor its KV cache",
    plain?.truncated && `the snapshot holds its first ${MAX_PLAIN_SERIES} gauges and counters`,
  ];
  return {
    body,
    engines,
    series: plain?.series,
    picker: picker?.figures,
    malformedLines: malformed,
    detail: omissions.filter(Boolean).join("; ") || undefined,
    fix: enableGauges && `To get them, ${enableGauges}.`,
    enginesLeftOut: leftOut === undefined ? undefined : true,
  };
}
