import type { Call, LibraryCapture } from "../../apps/doctor/capture/format.ts";
import { bytesOf, nameOf, pointee, type Shape, type Signatures, valuesOf } from "../../apps/doctor/capture/shapes.ts";
import { ERROR } from "../../native-bindings/nvml/constants.ts";

const WRITERS = {
  u8: (bytes: Buffer, value: any) => bytes.writeUInt8(value),
  u16: (bytes: Buffer, value: any) => bytes.writeUInt16LE(value),
  u32: (bytes: Buffer, value: any) => bytes.writeUInt32LE(value),
  i32: (bytes: Buffer, value: any) => bytes.writeInt32LE(value),
  u64: (bytes: Buffer, value: any) => bytes.writeBigUInt64LE(BigInt(value)),
  i64: (bytes: Buffer, value: any) => bytes.writeBigInt64LE(BigInt(value)),
  f64: (bytes: Buffer, value: any) => bytes.writeDoubleLE(Number(value)),
};

/** Returns whether all of it had room. */
function encode(shape: Shape, bytes: Buffer, value: any, args: unknown[], struct = bytes): boolean {
  if (typeof shape === "function") return encode(shape(struct, args), bytes, value, args);
  if (typeof shape === "string") return WRITERS[shape](bytes, value) > 0;
  if ("text" in shape) return bytes.write(`${value}\0`, 0, shape.text) > 0;
  if ("pointsTo" in shape) return encode(shape.pointsTo, pointee(bytes), value, args);
  if ("fields" in shape) {
    const known = Object.entries(shape.fields).filter(([name]) => name in value);
    return known.every(([name, [at, own]]) => encode(own, bytes.subarray(at), value[name], args, bytes));
  }
  if (value.length * shape.stride > bytes.length) return false;
  return value.every((item: any, index: number) =>
    encode(shape.item, bytes.subarray(index * shape.stride), item, args),
  );
}

/** Calls that answer a list of questions. They are replayed question by question, so the list may change. */
const BATCHES: Record<string, { items(wrote: any): any[]; question(item: any): string }> = {
  nvmlDeviceGetFieldValues: { items: (wrote) => wrote[0], question: (item) => `${item.fieldId}/${item.scopeId}` },
  nvmlGpmMetricsGet: { items: (wrote) => wrote[0].metrics, question: (item) => `${item.metricId}` },
};

/**
 * Stands in for a shared library. A call gets the answers that the same call got in the same sample, in their order,
 * and then the latest one again, so the readers may change the order and number of their calls.
 */
export class RecordedLibrary {
  /** The recorded process's clock. */
  ms = 0;
  readonly #capture: LibraryCapture<unknown>;
  readonly #signatures: Signatures;
  readonly #unknownCall: number;
  /** Every answer up to the present sample, and the place of the next one. */
  readonly #answers = new Map<string, { calls: Call[]; next: number }>();
  #sample = -1;

  constructor(capture: LibraryCapture<unknown>, signatures: Signatures, unknownCall: number) {
    this.#capture = capture;
    this.#signatures = signatures;
    this.#unknownCall = unknownCall;
    this.nextSample();
  }

  get time() {
    const { time, ms } = this.#capture.samples[this.#sample];
    return Math.round(time + this.ms - ms);
  }

  wait(milliseconds: number): undefined {
    this.ms += milliseconds;
  }

  nextSample() {
    const sample = this.#capture.samples[this.#sample + 1];
    if (!sample) return;
    this.#sample++;
    this.ms = Math.max(this.ms, sample.ms);
    for (const answers of this.#answers.values()) answers.next = answers.calls.length;
    for (const call of sample.calls) {
      const key = JSON.stringify([call.call, call.given]);
      if (!this.#answers.has(key)) this.#answers.set(key, { calls: [], next: 0 });
      this.#answers.get(key)!.calls.push(call);
    }
  }

  func(declaration: string) {
    const name = nameOf(declaration);
    if (this.#capture.missingSymbols.includes(name)) throw new Error(`Cannot find function '${name}'`);
    return (...args: unknown[]) => this.#answer(name, args);
  }

  #answer(name: string, args: unknown[]) {
    const parameters = this.#signatures[name] ?? [];
    const answers = this.#answers.get(JSON.stringify([name, valuesOf("given", parameters, args)]));
    if (!answers) return name === "errorString" ? null : this.#unknownCall;
    const call = answers.calls[answers.next++] ?? answers.calls.at(-1)!;
    this.ms = Math.max(this.ms, call.ms);
    const { returns, wrote } =
      name in BATCHES ? this.#batch(call, answers.calls, valuesOf("wrote", parameters, args)) : call;
    const outputs = parameters.flatMap((one, place) =>
      typeof one === "object" && one.wrote ? [[one.wrote, place]] : [],
    );
    const fitted = (wrote ?? []).map((value, at) => encode(outputs[at][0], bytesOf(args[outputs[at][1]]), value, args));
    return fitted.every(Boolean) ? returns : ERROR.INSUFFICIENT_SIZE;
  }

  /** `asked` holds the questions, each marked as unanswered. */
  #batch(call: Call, all: Call[], asked: any[]) {
    const { items, question } = BATCHES[call.call];
    const known = new Map(
      all.flatMap(({ wrote }) => (wrote ? items(wrote) : [])).map((item) => [question(item), item]),
    );
    const list = items(asked);
    if (!call.wrote && !list.every((item) => known.has(question(item)))) return call;
    for (const [at, item] of list.entries()) list[at] = known.get(question(item)) ?? item;
    return { returns: 0, wrote: asked };
  }
}
