import type { KubeObject } from "../../../toolkit/clients/kubernetes/object.ts";
import type { PictureInputs } from "../picture/inputs.ts";
import { KINDS } from "../picture/kinds.ts";
import {
  type ClusterSource,
  isStale,
  type KindName,
  type Namespaced,
  type ObjectId,
  objectId,
  type SourceName,
  wasRead,
} from "../picture/types/index.ts";
import { timeOf } from "./objects.ts";

export function identify(kindName: KindName, { metadata }: KubeObject): Namespaced {
  const { group, kind } = KINDS[kindName];
  const { name, namespace = "" } = metadata;
  const id = objectId({ group, kind, namespace, name });
  return { id, group, kind, namespace, name, createdAt: timeOf(metadata.creationTimestamp) };
}

/** The inputs, with answers to what every part of the picture asks of them. */
export class Store {
  readonly inputs: PictureInputs;
  readonly sources: ClusterSource[];
  readonly #indexes = new Map<KindName, Map<ObjectId, KubeObject>>();

  constructor(inputs: PictureInputs) {
    this.inputs = inputs;
    this.sources = [...inputs.sources];
    for (const name of Object.keys(KINDS) as KindName[]) {
      if (this.source(name)) continue;
      if (inputs.objects[name]) this.sources.push({ name, state: "ok", lastSuccess: inputs.time });
      else this.sources.push({ name, state: "absent", detail: "not installed" });
    }
  }

  source(name: SourceName): ClusterSource | undefined {
    return this.sources.find((source) => source.name === name);
  }

  /** Whether an object that is not in these lists does not exist. */
  knows(...kinds: KindName[]): boolean {
    return kinds.every((kind) => wasRead(this.source(kind)));
  }

  /** Whether the measured figures are old ones, from which nothing may be called well. */
  get figuresAreStale(): boolean {
    const source = this.inputs.figuresFrom && this.source(this.inputs.figuresFrom);
    return source !== undefined && isStale(source);
  }

  isInView(namespace: string | undefined): boolean {
    const chosen = this.inputs.context.namespace;
    return chosen === undefined || namespace === chosen;
  }

  /** Some kinds are read beyond the namespace in view, such as the Services among which Prometheus is. */
  everywhere<T extends KubeObject>(kind: KindName): readonly T[] {
    return (this.inputs.objects[kind] ?? []) as readonly T[];
  }

  inView<T extends KubeObject>(kind: KindName): T[] {
    return this.everywhere<T>(kind).filter(({ metadata }) => this.isInView(metadata.namespace));
  }

  get<T extends KubeObject>(kind: KindName, id: ObjectId): T | undefined {
    let index = this.#indexes.get(kind);
    if (!index) {
      index = new Map(this.everywhere(kind).map((object) => [identify(kind, object).id, object]));
      this.#indexes.set(kind, index);
    }
    return index.get(id) as T | undefined;
  }
}
