// Describes the parameters of C functions, so that a capture holds named values and never stale memory.
import { bufferAt } from "../../../native-bindings/ffi.ts";
import type { Value } from "./format.ts";

export type Scalar = "u8" | "u16" | "u32" | "i32" | "u64" | "i64" | "f64";
export type Shape =
  | Scalar
  | { text: number }
  | { fields: Record<string, readonly [offset: number, shape: Shape]> }
  | { item: Shape; stride: number; count: number }
  /** A pointer inside a struct, to memory that the caller has provided. */
  | { pointsTo: Shape }
  /** For a union or a list, which depends on the struct that holds it or on the call's other arguments. */
  | ((struct: Buffer, args: readonly unknown[]) => Shape);

/** `given`: a number that decides the answer. `ignored`: one that does not. Anything else is a pointer. */
export type Parameter = "given" | "ignored" | { given?: Shape; wrote?: Shape };
export type Signatures = Record<string, readonly Parameter[] | undefined>;

/** Fields of one type, one after another. */
export function run(scalar: "u32" | "u64", start: number, ...names: string[]): Record<string, [number, Scalar]> {
  return Object.fromEntries(names.map((name, place) => [name, [start + place * (scalar === "u32" ? 4 : 8), scalar]]));
}

export function bytesOf(pointer: unknown): Buffer {
  const { buffer, byteOffset, byteLength } = pointer as ArrayBufferView;
  return Buffer.from(buffer, byteOffset, byteLength);
}

export function pointee(pointer: Buffer): Buffer {
  return bufferAt(pointer.readBigUInt64LE()) ?? Buffer.alloc(0);
}

function exact(value: bigint | number): Value {
  const fits = typeof value === "bigint" ? Number.isSafeInteger(Number(value)) : Number.isFinite(value);
  return fits ? Number(value) : String(value);
}

const READERS: Record<Scalar, (bytes: Buffer) => bigint | number> = {
  u8: (bytes) => bytes.readUInt8(),
  u16: (bytes) => bytes.readUInt16LE(),
  u32: (bytes) => bytes.readUInt32LE(),
  i32: (bytes) => bytes.readInt32LE(),
  u64: (bytes) => bytes.readBigUInt64LE(),
  i64: (bytes) => bytes.readBigInt64LE(),
  f64: (bytes) => bytes.readDoubleLE(),
};

function decode(shape: Shape, bytes: Buffer, args: readonly unknown[], struct = bytes): Value {
  if (typeof shape === "function") return decode(shape(struct, args), bytes, args);
  if (typeof shape === "string") return exact(READERS[shape](bytes));
  if ("text" in shape) return bytes.toString("utf8", 0, shape.text).split("\0", 1)[0] ?? "";
  if ("pointsTo" in shape) return decode(shape.pointsTo, pointee(bytes), args);
  if ("fields" in shape) {
    const fields = Object.entries(shape.fields);
    return Object.fromEntries(fields.map(([name, [at, own]]) => [name, decode(own, bytes.subarray(at), args, bytes)]));
  }
  const length = Math.min(shape.count, Math.floor(bytes.length / shape.stride));
  return Array.from({ length }, (_, index) => decode(shape.item, bytes.subarray(index * shape.stride), args));
}

/** The values of a call's inputs, or of its outputs. */
export function valuesOf(side: "given" | "wrote", parameters: readonly Parameter[], args: readonly unknown[]): Value[] {
  return parameters.flatMap((parameter, place) => {
    if (typeof parameter === "string") return parameter === side ? [exact(args[place] as bigint | number)] : [];
    const shape = parameter[side];
    return shape ? [decode(shape, bytesOf(args[place]), args)] : [];
  });
}

/** From a function's name, or its whole prototype. */
export function nameOf(declaration: string): string {
  return /\b(\w+)\(/.exec(declaration)?.[1] ?? declaration;
}
