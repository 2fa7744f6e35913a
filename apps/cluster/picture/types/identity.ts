/**
 * Names one object for good: `group/Kind/namespace/name`, such as `apps/Deployment/llm/qwen` or `/Node//gpu-1`. Two API
 * groups can hold the same kind, so the group is part of it. Every link between parts of the picture is an id.
 */
export type ObjectId = string;

export interface ObjectRef {
  /** Empty for the core group. */
  group: string;
  kind: string;
  /** Absent for an object of the whole cluster. */
  namespace?: string;
  name: string;
}

export interface Identified extends ObjectRef {
  id: ObjectId;
  /** Unix milliseconds, as is every time in the picture. */
  createdAt?: number;
}

export interface Namespaced extends Identified {
  namespace: string;
}

export function objectId({ group, kind, namespace, name }: ObjectRef): ObjectId {
  return `${group}/${kind}/${namespace ?? ""}/${name}`;
}

export function nodeId(name: string): ObjectId {
  return objectId({ group: "", kind: "Node", name });
}

export function podId(namespace: string, name: string): ObjectId {
  return objectId({ group: "", kind: "Pod", namespace, name });
}

export function refOf(id: ObjectId): ObjectRef {
  const [group = "", kind = "", namespace, ...name] = id.split("/");
  return { group, kind, namespace: namespace || undefined, name: name.join("/") };
}
