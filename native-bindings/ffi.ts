import { createRequire } from "node:module";
import type { LibraryHandle } from "koffi";

export type Library = Pick<LibraryHandle, "func">;

const require = createRequire(import.meta.url);

/** koffi unloads a library that nothing refers to, which a driver's own threads would not survive. */
const loaded: Library[] = [];
let tap: ((library: Library) => Library) | undefined;

/** Every library that this process loads from now on is called through `wrap`'s result. A capture records that way. */
export function tapLibraries(wrap: (library: Library) => Library): void {
  tap = wrap;
}

/** Loads a shared library for the life of the process, or the process's own symbols for `null`. Throws if it cannot. */
export function loadLibrary(path: string | null): Library {
  // Required here, so that a broken install is an error that the caller can report.
  const koffi: typeof import("koffi") = require("koffi");
  const library = koffi.load(path);
  loaded.push(library);
  return tap?.(library) ?? library;
}

const buffersByAddress = new Map<bigint, WeakRef<Buffer>>();

/** For a pointer inside a struct. The buffer must have an `ArrayBuffer` of its own, which V8 never moves. */
export function addressOf(buffer: Buffer): bigint {
  const koffi: typeof import("koffi") = require("koffi");
  const address = BigInt(koffi.address(buffer));
  if (buffersByAddress.get(address)?.deref() !== buffer) buffersByAddress.set(address, new WeakRef(buffer));
  return address;
}

/** The buffer behind a pointer that `addressOf` gave. A capture follows such pointers. */
export function bufferAt(address: bigint): Buffer | undefined {
  return buffersByAddress.get(address)?.deref();
}
