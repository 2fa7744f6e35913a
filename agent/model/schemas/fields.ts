// What the model's schemas are made of. Every piece accepts what a newer agent may add: more fields and more words.
// A field that is added to the model must be `optional`, because stored snapshots do not have it.
import * as z from "zod/mini";

export const text = z.string();
export const number = z.number();
export const boolean = z.boolean();
export const optional = z.optional;
export const list = z.array;

/** Fields that it does not know are kept when reading, but stay out of the type, so that a misspelling is an error. */
export function object<Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniObject<Shape> {
  return z.looseObject(shape) as z.ZodMiniObject<Shape>;
}

/** One of a set of words. A later release may add to the set, so any text passes when reading. */
export function word<Word extends string>(): z.ZodMiniType<Word> {
  return z.custom<Word>((value) => typeof value === "string");
}

/** A value for some words of a set, such as a ratio for each lane that is measured. */
export function byWord<Word extends string, Value>(
  key: z.ZodMiniType<Word>,
  value: z.ZodMiniType<Value>,
): z.ZodMiniType<Partial<Record<Word, Value>>> {
  return z.partialRecord(key, value);
}

/** A value for each of any names, such as a count for each XID. */
export function byName<Value>(value: z.ZodMiniType<Value>): z.ZodMiniType<Record<string, Value>> {
  return z.record(text, value);
}
