// A past for a real Prometheus: scrapes of a fake clock, handed over by remote write.
import protobuf from "protobufjs";
import { parseMetrics, seriesKey } from "./metrics.ts";
import { startPrometheus } from "./prometheus.ts";

export interface StoredSeries {
  labels: Record<string, string>;
  /** The `samples` fields of a remote-write TimeSeries. */
  samples: Uint8Array;
}

/** The NaN by which Prometheus marks a series that a scrape no longer has, as two 32-bit halves. */
const STALE = [2, 0x7ff00000];
const field = (number: number, wireType: number) => (number << 3) | wireType;

/** Keeps what a Prometheus would of successive scrapes. */
export function recorder() {
  const all = new Map<string, { labels: Record<string, string>; writer: protobuf.Writer }>();
  let present = new Set<string>();
  return {
    scrape(text: string, time: number) {
      const gone = present;
      present = new Set();
      for (const one of parseMetrics(text).series) {
        const key = seriesKey(one);
        if (!all.has(key))
          all.set(key, { labels: { __name__: one.name, ...one.labels }, writer: new protobuf.Writer() });
        const sample = all.get(key)!.writer.uint32(field(2, 2)).fork();
        sample.uint32(field(1, 1)).double(one.value).uint32(field(2, 0)).int64(time).ldelim();
        present.add(key);
        gone.delete(key);
      }
      for (const key of gone) {
        const sample = all.get(key)!.writer.uint32(field(2, 2)).fork();
        sample.uint32(field(1, 1)).fixed32(STALE[0]).fixed32(STALE[1]).uint32(field(2, 0)).int64(time).ldelim();
      }
    },
    finish: (): StoredSeries[] => [...all.values()].map(({ labels, writer }) => ({ labels, samples: writer.finish() })),
  };
}

function writeRequest(series: readonly StoredSeries[]) {
  const request = new protobuf.Writer();
  for (const { labels, samples } of series) {
    const head = new protobuf.Writer();
    for (const name of Object.keys(labels).sort()) {
      if (labels[name] === "") continue;
      head
        .uint32(field(1, 2))
        .fork()
        .uint32(field(1, 2))
        .string(name)
        .uint32(field(2, 2))
        .string(labels[name])
        .ldelim();
    }
    request.uint32(field(1, 2)).bytes(Buffer.concat([head.finish(), samples]));
  }
  return request.finish();
}

/** Snappy's format allows one uncompressed literal: the length, the tag 0xfc, the length less one, and the bytes. */
function asSnappy(bytes: Uint8Array) {
  const tag = Buffer.from([0xfc, 0, 0, 0, 0]);
  tag.writeUInt32LE(bytes.length - 1, 1);
  return Buffer.concat([new protobuf.Writer().uint32(bytes.length).finish(), tag, bytes]);
}

export async function startPrometheusWithHistory() {
  // Prometheus takes samples that are up to half a block older than its newest.
  const blocks = ["min", "max"].map((limit) => `--storage.tsdb.${limit}-block-duration=31d`);
  const prometheus = await startPrometheus([], {}, ["--web.enable-remote-write-receiver", ...blocks]);
  const write = async (series: readonly StoredSeries[]) => {
    const body = asSnappy(writeRequest(series));
    const response = await fetch(`${prometheus.url}/api/v1/write`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
  };
  return { ...prometheus, write };
}
