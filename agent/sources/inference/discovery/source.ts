import { messageOf } from "../../../../common/errors.ts";
import { counted } from "../../../../common/text/format.ts";
import type { Note } from "../../../model/snapshot.ts";
import type { Facts, Source, SourceResult } from "../../../model/source.ts";
import type { VendorTraits } from "../../../model/vendor-traits.ts";
import { haveSameItems } from "../same-items.ts";
import type { Policy } from "./rules.ts";
import { MAX_LISTENERS, type Scan, Scanner } from "./scanner.ts";
import { Survey, surveyOf } from "./survey.ts";

const UNSEEN_OWNERS: Note = {
  detail: "some listeners belong to processes whose descriptors cannot be read, so fewer ports are tried",
  fix: "Run as root in the host's PID namespace, with SYS_PTRACE and DAC_READ_SEARCH (chart value privileges.inspectProcesses=true).",
};

const TOO_MANY: Note = {
  detail: `only the first ${MAX_LISTENERS} listeners are looked at`,
  fix: "Name any other that matters with --endpoint.",
};

/** An engine that listens, but has opened no port for metrics, would otherwise go without a word. */
function portlessEnginesIn({ listeners }: Scan): Note[] {
  const served = listeners.filter(({ owner }) => owner?.enginePort);
  const notes = new Map<string, Note>();
  for (const { owner, network } of listeners) {
    const { title, portVariable } = owner?.engine ?? {};
    if (!title || !portVariable) continue;
    const isServed = served.some(
      (other) =>
        other.owner?.pid === owner?.pid ||
        (other.network === network && other.owner?.enginePort?.rule.variable === portVariable),
    );
    const detail = `a worker of ${title} has no port for metrics`;
    if (!isServed) notes.set(title, { detail, fix: `Start it with ${portVariable}=8081.` });
  }
  return [...notes.values()];
}

/** Routes are not among the things that are compared, so the listeners are judged anew at least this many passes apart. */
const REJUDGE_PASSES = 6;

/** All that the judgement of a scan's listeners rests on. */
function groundsOf({ listeners, networks }: Scan, { pods, devices }: Facts): unknown[] {
  return [
    ...listeners.flatMap(({ key, owner, isEphemeral }) => [key, owner, isEphemeral]),
    ...networks.flatMap(({ addresses }) => addresses),
    ...pods,
    ...devices.flatMap(({ device }) => (device.processes ?? []).map(({ pid }) => pid)),
  ];
}

/** Decides which listeners to contact. The contact itself is left to the `endpoints` source. */
export class Discovery implements Source {
  readonly name = "discovery";
  readonly phase = "discovery";
  readonly interval = "slow";
  // A first pass over a large, busy node reads every descriptor, with rests in between.
  readonly deadlineMs = 30_000;
  /** The latest. It stays the same object while the node does not change. */
  survey = new Survey([]);
  /** Whether a pass has ended, well or badly. */
  hasLooked = false;
  readonly #root: string;
  readonly #scanner: Scanner;
  readonly #policy: Policy;
  #judged: { grounds: unknown[]; pass: number } | undefined;

  constructor(root: string, policy: Policy, vendors: readonly VendorTraits[]) {
    this.#root = root;
    this.#scanner = new Scanner(root, vendors);
    this.#policy = policy;
  }

  async sample(known: Facts): Promise<SourceResult> {
    try {
      const scan = await this.#scanner.scan();
      await this.#judge(scan, this.#policy, known);
      const { listeners, networks, truncated } = scan;
      return {
        state: truncated ? "degraded" : "ok",
        detail: `${counted(listeners.length, "listener")} in ${counted(networks.length, "network namespace")}`,
        notes: [
          ...(truncated ? [TOO_MANY] : []),
          ...portlessEnginesIn(scan),
          ...(listeners.some(({ owner }) => !owner?.holder) ? [UNSEEN_OWNERS] : []),
        ],
      };
    } catch (error) {
      const fix = "Point --proc-root at the host's /proc, or name endpoints with --endpoint.";
      return { state: "failed", detail: `cannot read ${this.#root}: ${messageOf(error)}`, fix };
    } finally {
      this.hasLooked = true;
    }
  }

  async #judge(scan: Scan, policy: Policy | undefined, known: Facts): Promise<void> {
    const grounds = groundsOf(scan, known);
    const { pass } = scan.table;
    if (this.#judged && pass - this.#judged.pass < REJUDGE_PASSES && haveSameItems(grounds, this.#judged.grounds))
      return;
    this.survey = await surveyOf(scan, policy, known);
    this.#judged = { grounds, pass };
  }

  /** While discovery is off, finds the processes behind these ports. */
  async locate(ports: readonly number[], known: Facts): Promise<void> {
    try {
      await this.#judge(await this.#scanner.scan(ports), undefined, known);
    } finally {
      this.hasLooked = true;
    }
  }
}
