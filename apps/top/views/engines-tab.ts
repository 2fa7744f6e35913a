import type { Endpoint } from "../../../agent/model/endpoint.ts";
import type { Stage } from "../../../agent/model/engine.ts";
import { missingFiguresOf } from "../../../agent/model/missing-figures.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Engine } from "../../../agent/model/workload.ts";
import { ABSENT, formatNumber } from "../../../common/text/format.ts";
import { drawChart } from "../../../toolkit/terminal/charts/chart.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BAD, BOLD, FAINT, GOOD, hue, type Line, MUTED, type Span, WARN } from "../../../toolkit/terminal/style.ts";
import { flowed, wrapped } from "../../../toolkit/terminal/text.ts";
import { labelled, reading } from "../../../toolkit/terminal/units.ts";
import { drawMeter } from "../../../toolkit/terminal/widgets/meter.ts";
import { scrollingArea } from "../../../toolkit/terminal/widgets/scroll.ts";
import { ENGINE_KV, KV, OFFLOAD, ONBOARD, STAGE_LABELS, TOKENS, WAITING } from "../data/kinds.ts";
import { engineSubject } from "../data/readings.ts";
import { findingMark, kvStyle } from "./marks.ts";
import type { TabContext } from "./tab-context.ts";
import { tracesOf } from "./traces.ts";

const CHART_FROM = 140;
const CHARTED_KINDS = [TOKENS, WAITING, ENGINE_KV, KV, OFFLOAD, ONBOARD];
const PATH: readonly Stage[] = ["queue", "prefill", "decode", "tpot", "e2e"];

function stateMark(engine: Engine, snapshot: Snapshot): Span {
  const finding = snapshot.findings.find((it) => it.endpoint === engine.endpoint && it.severity !== "info");
  if (finding) return ["⚠", findingMark(finding)[1]];
  const { generatedTokensPerSecond, offloadBlocksPerSecond, onboardBlocksPerSecond } = engine.rates;
  const signs = [engine.requestsRunning, generatedTokensPerSecond, offloadBlocksPerSecond, onboardBlocksPerSecond];
  const work = signs.filter((value) => value !== undefined);
  return work.length === 0 ? [ABSENT, MUTED] : work.some((value) => value > 0) ? ["●", GOOD] : ["○", MUTED];
}

function sloLine({ slo }: Engine): Line {
  if (slo === undefined) return [];
  return [
    slo === "met" ? ["● SLO met", GOOD] : slo === "violated" ? ["✗ SLO violated", BAD] : ["○ SLO unknown", MUTED],
  ];
}

function named(label: string, text: string | undefined): Line {
  return [[`${label} `, MUTED], text ? [text] : [ABSENT, MUTED]];
}

function factsOf(engine: Engine, snapshot: Snapshot, width: number): Line[] {
  const { rates, kvUsedBlocks, kvCapacityBlocks, requestsWaiting } = engine;
  const devices = engine.devices.map((uuid) => snapshot.devices.find((it) => it.uuid === uuid)?.device ?? uuid);
  const blocks = kvUsedBlocks ?? kvCapacityBlocks;
  const where = [
    named("role", engine.role),
    named("on", devices.join(",")),
    named("at", engine.endpoint),
    ...(engine.rank === undefined ? [] : [named("rank", engine.rank)]),
    ...(engine.pod ? [named("pod", engine.pod)] : []),
  ];
  const load = [
    labelled("running", "count", engine.requestsRunning),
    labelled("waiting", "count", requestsWaiting, requestsWaiting ? WARN | BOLD : BOLD),
    labelled("tokens/s", "count", rates.generatedTokensPerSecond),
    labelled("prompt tokens/s", "count", rates.promptTokensPerSecond),
    labelled("J/token", "count", rates.joulesPerToken),
  ];
  const cache = [
    named(
      "KV blocks",
      blocks === undefined ? undefined : `${formatNumber(kvUsedBlocks)}/${formatNumber(kvCapacityBlocks)}`,
    ),
    labelled("prefix hits", "ratio", rates.prefixHitRatio),
    labelled("offload", "/s", rates.offloadBlocksPerSecond),
    labelled("onboard", "/s", rates.onboardBlocksPerSecond),
    ...(rates.preemptionsPerSecond ? [labelled("preempted", "/s", rates.preemptionsPerSecond, WARN | BOLD)] : []),
  ];
  const stage = (name: Stage): Line => labelled(STAGE_LABELS[name], "seconds", rates.p95Seconds?.[name]);
  const path = PATH.map((name, index): Line => [[index === 0 ? "p95 " : "→ ", MUTED], ...stage(name)]);
  return [
    ...[where, load, cache].flatMap((items) => flowed(items, width)),
    ...flowed([...path, [["· ", MUTED], ...stage("ttft")]], width, " "),
    ...missingFiguresOf(engine, snapshot).flatMap(({ figure, detail, fix = "" }) =>
      wrapped(
        [["○ ", MUTED]],
        `${figure === "statistics" ? "Statistics" : `No ${figure}`}: ${detail}. ${fix}`.trim(),
        width,
        MUTED,
      ),
    ),
  ];
}

function drawEngine(area: Area, engine: Engine, facts: readonly Line[], snapshot: Snapshot): void {
  const title: Line = [
    stateMark(engine, snapshot),
    [` ${engine.engine}`, BOLD],
    [engine.model ? ` ${engine.model}` : ""],
    [engine.asleep ? " (asleep)" : "", MUTED],
  ];
  const inside = area.box(title, sloLine(engine), engine.slo === "violated" ? BAD : FAINT);
  const meter = inside.part(inside.text(0, 0, "KV cache ", MUTED), 0);
  const usage = reading("ratio", engine.kvUsage, kvStyle(engine.kvUsage));
  if (engine.kvUsage === undefined) meter.line(0, 0, [usage]);
  else drawMeter(meter, engine.kvUsage, hue(KV.hue), usage);
  for (const [y, line] of facts.entries()) inside.line(0, y + 1, line);
}

function aboutEndpoint({ up, engine, model, detail, fix, series = [] }: Endpoint): string {
  const name = [engine, model].filter(Boolean).join(" ");
  if (!up) return `${name && `${name} is `}down: ${detail ?? "no answer"}`;
  if (!engine) return `no known engine; ${series.length} series in All and Table`;
  return [`${name} gives no figures.`, detail, fix].filter(Boolean).join(" ");
}

/** The endpoints that have no card, because they are down or give no engine's figures. */
function otherEndpoints({ endpoints, engines }: Snapshot, width: number): Line[] {
  return endpoints
    .filter(({ endpoint }) => !engines.some((engine) => engine.endpoint === endpoint))
    .flatMap((one) => {
      const lead: Line = [one.up ? [" ○ ", MUTED] : [" ✗ ", BAD], [`${one.endpoint}  `]];
      return wrapped(lead, aboutEndpoint(one), width, MUTED);
    });
}

export function drawEnginesTab({ controls, node: { history } }: TabContext, area: Area, snapshot: Snapshot): void {
  const others = otherEndpoints(snapshot, area.width - 1);
  if (snapshot.engines.length === 0 && !snapshot.endpoints.some(({ engine }) => engine)) {
    const advice =
      "No inference engine found. Name one with --endpoint URL; `accelens doctor` lists the ports that were tried.";
    others.unshift(...wrapped([[" "]], advice, area.width - 1, MUTED));
  }
  const charted = area.width >= CHART_FROM;
  const cardWidth = charted ? Math.min(106, Math.round(area.width * 0.58)) : area.width - 1;
  const least = charted ? Math.min(14, Math.floor((area.height - others.length) / snapshot.engines.length)) : 0;
  const subjects = snapshot.engines.map((engine) => engineSubject(engine).id);
  const tracesByEngine = charted ? tracesOf(history, subjects, CHARTED_KINDS) : [];
  const cards = snapshot.engines.map((engine, index) => {
    const facts = factsOf(engine, snapshot, cardWidth - 4);
    return { engine, facts, traces: tracesByEngine[index] ?? [], height: Math.max(least, facts.length + 3) };
  });
  const total = cards.reduce((sum, { height }) => sum + height, others.length);
  const page = scrollingArea(controls, "engines", area, total);
  let y = 0;
  for (const { engine, facts, traces, height } of cards) {
    const row = page.part(0, y, page.width, height);
    y += height;
    if (!row.visible) continue;
    drawEngine(row.part(0, 0, charted ? cardWidth : row.width), engine, facts, snapshot);
    if (traces.length > 0)
      drawChart(row.part(cardWidth, 0), history.windowMs, {
        title: [[engine.engine, BOLD]],
        traces,
        statesScales: true,
      });
  }
  for (const line of others) page.line(0, y++, line);
}
