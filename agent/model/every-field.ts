/**
 * `T` with every field named, the optional ones too, though their values may be `undefined`. Code that copies a part
 * of the model field by field builds this type, so that a new field is a compile error there and is not lost.
 */
export type EveryField<T> = T & Record<keyof T, unknown>;
