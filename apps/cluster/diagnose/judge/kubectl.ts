// The commands that findings suggest. They are only ever printed, and name the context so that they can be pasted anywhere.
import { shellWord } from "../../../../common/text/shell.ts";
import type { ClusterContext, ClusterPod, ObjectRef } from "../../picture/types/index.ts";

/** As `kind.group/name`. The group tells the two kinds of pool apart, and the prefix keeps a name from reading as a flag. */
function resourceOf({ group, kind, name }: ObjectRef): string {
  const isUnambiguous = group === "" || group === "apps";
  return `${kind.toLowerCase()}${isUnambiguous ? "" : `.${group}`}/${name}`;
}

export class Kubectl {
  readonly #start: string[];

  constructor({ name, kubeconfig }: ClusterContext) {
    this.#start = ["kubectl", ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []), "--context", name];
  }

  run(namespace: string | undefined, ...words: string[]): string {
    return [...this.#start, ...(namespace ? ["-n", namespace] : []), ...words].map(shellWord).join(" ");
  }

  /** `verb` may be several words, such as `rollout restart`. */
  on(verb: string, object: ObjectRef, ...flags: string[]): string {
    return this.run(object.namespace, ...verb.split(" "), resourceOf(object), ...flags);
  }

  scale(workload: ObjectRef, replicas: number): string {
    return this.on("scale", workload, `--replicas=${replicas}`);
  }

  logs(pod: ClusterPod, container = pod.container?.name, ...flags: string[]): string {
    return this.on("logs", pod, ...(container ? ["-c", container] : []), "--tail=100", ...flags);
  }
}
