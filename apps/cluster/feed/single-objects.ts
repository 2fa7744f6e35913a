// Objects that are fetched one at a time: for the Setup view, and to be shown as YAML.
import { stringify } from "yaml";
import { fieldsOf } from "../../../common/json-values.ts";
import { causeOf } from "../../../toolkit/clients/cause.ts";
import { type KubeApi, statusOf } from "../../../toolkit/clients/kubernetes/api.ts";
import { type KubeObject, pathOf, type Resource } from "../../../toolkit/clients/kubernetes/object.ts";
import type { Fetched, SetupObjects, SiteNames } from "../picture/inputs.ts";
import { KINDS, NAMESPACE, ROLE, SECRET, VOLUME_CLAIM } from "../picture/kinds.ts";
import { type ObjectId, refOf } from "../picture/types/index.ts";

const HIDDEN = "<hidden>";

function hideValues(values: unknown): Record<string, string> | undefined {
  return values === undefined
    ? undefined
    : Object.fromEntries(Object.keys(fieldsOf(values)).map((key) => [key, HIDDEN]));
}

async function getObject(
  api: KubeApi,
  resource: Resource,
  namespace: string | undefined,
  name: string,
): Promise<KubeObject> {
  const object = (await api.get(pathOf(resource, namespace, name))) as KubeObject;
  object.metadata.managedFields = undefined;
  if (resource !== SECRET) return object;
  // `kubectl apply` and other tools copy a Secret's values into its annotations.
  object.metadata.annotations = hideValues(object.metadata.annotations);
  return { ...object, data: hideValues(object.data), stringData: undefined };
}

export async function yamlOf(api: KubeApi, id: ObjectId): Promise<string> {
  const { group, kind, namespace, name } = refOf(id);
  const resource = [...Object.values(KINDS), NAMESPACE, ROLE, SECRET, VOLUME_CLAIM].find(
    (one) => one.group === group && one.kind === kind,
  );
  if (!resource) throw new Error(`an object of the kind ${kind} cannot be shown`);
  try {
    return stringify(await getObject(api, resource, namespace, name), { lineWidth: 0 });
  } catch (error) {
    throw new Error(causeOf(error));
  }
}

export async function fetchSetupObjects(api: KubeApi, site: SiteNames): Promise<SetupObjects> {
  const fetch = async (resource: Resource, name: string): Promise<Fetched> => {
    try {
      return { state: "found", object: await getObject(api, resource, site.namespace, name) };
    } catch (error) {
      return statusOf(error) === 404 ? { state: "missing" } : { state: "unknown", cause: causeOf(error) };
    }
  };
  const [namespace, roles, modelStore, tokenSecret] = await Promise.all([
    fetch(NAMESPACE, site.namespace),
    Promise.all(site.roles.map((role) => fetch(ROLE, role))),
    fetch(VOLUME_CLAIM, site.modelStore),
    fetch(SECRET, site.tokenSecret),
  ]);
  return { namespace, roles, modelStore, tokenSecret };
}
