import { readlinkSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../../common/errors.ts";
import type { Pod } from "../../model/pod.ts";

/** `NAMESPACE_POD_UID`. Kubernetes names hold no underscore. */
const POD_FOLDER = /^([^_/]+)_([^_/]+)_([^_/]+)$/;
/** `POD_NAMESPACE_CONTAINER-ID.log`, cut to 255 bytes before `.log`. Under 12 digits are too few to go by. */
const CONTAINER_LINK = /^([^_]+)_([^_]+)_([^_]+)-([\da-f]{12,64})\.log$/;

export interface ContainerLink {
  name: string;
  /** `…/NAMESPACE_POD_UID/CONTAINER/N.log`. */
  target?: string;
}

/** The pods that the names in `pods/` and the links in `containers/` tell of. Either folder may be empty. */
export function podsFromLogNames(podFolders: readonly string[], links: readonly ContainerLink[]): Pod[] {
  const byUid = new Map<string, Pod>();
  const podOf = (folder: string): Pod | undefined => {
    const [, namespace, name, uid] = POD_FOLDER.exec(folder) ?? [];
    if (!namespace || !name || !uid) return undefined;
    if (!byUid.has(uid)) byUid.set(uid, { namespace, name, uid, containers: [] });
    return byUid.get(uid);
  };
  const listed = podFolders.flatMap((folder) => podOf(folder) ?? []);
  for (const link of links) {
    const linked = podOf(link.target?.split("/").at(-3) ?? "");
    const [, podName, namespace, name, id] = CONTAINER_LINK.exec(link.name) ?? [];
    if (!name) continue;
    const pods = linked ? [linked] : listed.filter((pod) => pod.name === podName && pod.namespace === namespace);
    // Without its UID, a pod is still found by the ids of its containers.
    const unlisted = pods.length === 0 && podOf(`${namespace}_${podName}_${namespace}:${podName}`);
    for (const pod of unlisted ? [unlisted] : pods) pod.containers.push({ name, id });
  }
  return [...byUid.values()];
}

export interface LogListing {
  /** `undefined` when neither folder could be listed. */
  pods?: Pod[];
  /** Why a folder that exists could not be listed. */
  problem?: string;
}

/** Pod names from the kubelet's log folders. It lists names and reads links, and never opens a log. */
export class LogNames {
  readonly #root: string;
  #names: string | undefined;
  #pods: Pod[] = [];

  constructor(root: string) {
    this.#root = root;
  }

  /** Gives the same array for as long as the folders hold the same names. */
  async list(): Promise<LogListing> {
    let problem: string | undefined;
    const namesIn = (folder: string): Promise<string[] | undefined> =>
      readdir(join(this.#root, folder)).catch((error) => {
        if (codeOf(error) !== "ENOENT") problem = `${join(this.#root, folder)}: ${codeOf(error)}`;
        return undefined;
      });
    const folders = await namesIn("pods");
    const links = await namesIn("containers");
    if (!folders && !links) return { problem };
    const names = `${folders}/${links}`;
    if (names !== this.#names) {
      this.#names = names;
      const withTargets = (links ?? []).map((name) => ({ name, target: this.#targetOf(name) }));
      this.#pods = podsFromLogNames(folders ?? [], withTargets);
    }
    return { pods: this.#pods, problem };
  }

  #targetOf(link: string): string | undefined {
    try {
      return readlinkSync(join(this.#root, "containers", link));
    } catch {
      return undefined;
    }
  }
}
