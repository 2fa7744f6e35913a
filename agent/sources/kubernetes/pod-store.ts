import { isDeepStrictEqual } from "node:util";
import type { Pod } from "../../model/pod.ts";

export const MAX_PODS = 4096;

/** The API server's pods of this node, by UID. */
export class PodStore {
  /** A pod that has not finished was left out. */
  overflowed = false;
  readonly #pods = new Map<string, Pod>();
  #list: Pod[] | undefined;

  /** The same array until a field that we keep changes. */
  list(): Pod[] {
    this.#list ??= [...this.#pods.values()];
    return this.#list;
  }

  put(pod: Pod): void {
    const old = this.#pods.get(pod.uid);
    if (isDeepStrictEqual(old, pod) || (!old && !this.#makeRoomFor(pod))) return;
    this.#pods.set(pod.uid, pod);
    this.#list = undefined;
  }

  remove(uid: string): void {
    if (this.#pods.delete(uid)) this.#list = undefined;
  }

  /** Finished pods pile up under some Job settings, and must not keep running ones out. */
  #makeRoomFor(pod: Pod): boolean {
    if (this.#pods.size < MAX_PODS) return true;
    if (pod.finished) return false;
    const finished = this.list().find((other) => other.finished);
    if (finished) this.remove(finished.uid);
    else this.overflowed = true;
    return finished !== undefined;
  }
}
