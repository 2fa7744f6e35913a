import { noFacts } from "../../agent/model/source.ts";
import { createPipeline } from "../../agent/pipeline/index.ts";
import { demo } from "../../agent/source-groups.ts";
import { catalog } from "../../exporters/catalog/index.ts";
import { createRenderer } from "../../exporters/prometheus/render.ts";
import { aContext, fakeClock } from "./builders.ts";
import { recorder, type StoredSeries } from "./history.ts";

const SCRAPE_MS = 15_000;
const TEAMS = 40;
const MODELS = 25;

/** What Prometheus stores of a demo node with eight devices, and the time of its last scrape in Unix seconds. */
async function demoHistory(vendor: string, seconds: number) {
  const clock = fakeClock();
  const [source] = await demo.create(aContext({ demo: "8", "demo-vendors": vendor }, clock));
  const pipeline = createPipeline({ intervalMs: SCRAPE_MS, demo: true, clock });
  const render = createRenderer(catalog({ perProcess: false }), "prometheus");
  const recorded = recorder();
  while (clock.now() < seconds * 1000) {
    clock.advance(SCRAPE_MS);
    const { facts } = await source.sample(noFacts());
    const snapshot = pipeline({ ...noFacts(), ...facts }, [{ source: "demo", state: "ok" }]);
    recorded.scrape(`${render(snapshot)}\nup 1\n`, clock.wall());
  }
  return { series: recorded.finish(), end: clock.wall() / 1000 };
}

function onNode({ labels, samples }: StoredSeries, node: number): StoredSeries {
  const own: Record<string, string> = { ...labels, job: "accelens", instance: `node-${node}` };
  for (const name of ["uuid", "pod", "workload"]) if (own[name]) own[name] += `-${node}`;
  if (own.namespace) own.namespace += `-${node % TEAMS}`;
  if (own.model && own.endpoint) own.model += `-${node % MODELS}`;
  return { labels: own, samples };
}

/** Fills a Prometheus with demo nodes that have their own devices and pods. Of ten nodes, two have NPUs. */
export async function writeDemoFleet(prometheus, nodes: number, seconds: number) {
  const gpus = await demoHistory("nvidia", seconds);
  const kinds = [
    ...Array(8).fill(gpus),
    await demoHistory("rebellions", seconds),
    await demoHistory("furiosa", seconds),
  ];
  let series = 0;
  for (let node = 0; node < nodes; node++) {
    const history = kinds[node % kinds.length];
    await prometheus.write(history.series.map((one) => onNode(one, node)));
    series += history.series.length;
  }
  return { series, end: gpus.end };
}
