import { slo } from "../../../agent/model/slo.ts";
import { option, type Setting, toggle, type ValueType } from "../../../common/settings/setting.ts";
import { duration, httpUrl, integer, listOf, nonEmpty, path } from "../../../common/settings/values.ts";
import { DEFAULT_SITE } from "../picture/inputs.ts";

const objectName: ValueType<string> = {
  accepts: "a Kubernetes name, of lower-case letters, digits, - and .",
  parse: (text) => (/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(text.trim()) ? text.trim() : undefined),
};

export const json = toggle({ flag: "json", help: "print it as JSON" });
export const demo = toggle({ flag: "demo", help: "show a synthetic cluster, and connect to nothing" });

export const kubeconfig = option({
  flag: "kubeconfig",
  placeholder: "FILE",
  help: "the kubeconfig, in place of $KUBECONFIG or ~/.kube/config",
  type: path,
});
export const context = option({
  flag: "context",
  placeholder: "NAME",
  help: "the kubeconfig's context, in place of its current one",
  type: nonEmpty("a context's name"),
});
export const namespace = option({
  flag: "namespace",
  short: "n",
  placeholder: "NAME",
  help: "the namespace to show; without it the context's, or all if that names none",
  type: objectName,
});
export const allNamespaces = toggle({ flag: "all-namespaces", short: "A", help: "show every namespace" });

export const prometheus = option({
  flag: "prometheus",
  placeholder: "URL",
  help: "the Prometheus to ask; without it one is looked for in the cluster",
  type: httpUrl,
});
export const prometheusTokenFile = option({
  flag: "prometheus-token-file",
  placeholder: "FILE",
  help: "file with a bearer token for --prometheus; or set ACCELENS_PROMETHEUS_TOKEN",
  type: path,
});
export const prometheusCaFile = option({
  flag: "prometheus-ca-file",
  placeholder: "FILE",
  help: "CA certificates that --prometheus trusts",
  type: path,
});
export const noPrometheus = toggle({
  flag: "no-prometheus",
  help: "read the agents through the API server's proxy, and no Prometheus",
});
export const refresh = option({
  flag: "refresh",
  placeholder: "DURATION",
  help: "the wait between two readings of the figures",
  type: duration("1s", "10m"),
  default: "5s",
});
export const rateWindow = option({
  flag: "rate-window",
  placeholder: "DURATION",
  help: "the time that Prometheus's rates and percentiles cover",
  type: duration("5s", "1h"),
  default: "2m",
});
export const leastTokens = option({
  flag: "slo-tokens",
  placeholder: "N",
  help: "an objective: the fewest tokens a second that a busy workload may generate",
  type: integer(1, 1_000_000_000),
});

function siteName(flag: string, help: string, fallback: string): Setting<string> {
  return option({
    flag,
    placeholder: "NAME",
    help: `${help} that Setup looks for`,
    type: objectName,
    default: fallback,
  });
}

export const setupNamespace = option({
  flag: "setup-namespace",
  placeholder: "NAME",
  help: `the namespace that Setup checks; without it the one shown, or else ${DEFAULT_SITE.namespace}`,
  type: objectName,
});
export const setupGateway = siteName("setup-gateway", "the Gateway", DEFAULT_SITE.gateway);
export const setupModelStore = siteName("setup-model-store", "the volume claim", DEFAULT_SITE.modelStore);
export const setupSecret = siteName("setup-secret", "the Secret with HF_TOKEN", DEFAULT_SITE.tokenSecret);
export const setupRoles = option({
  flag: "setup-roles",
  placeholder: "NAME,…",
  help: "the EPP's Roles that Setup looks for",
  type: listOf(objectName),
  default: DEFAULT_SITE.roles.join(","),
});

export const connectionSettings: readonly Setting<unknown>[] = [
  kubeconfig,
  context,
  namespace,
  allNamespaces,
  prometheus,
  prometheusTokenFile,
  prometheusCaFile,
  noPrometheus,
  refresh,
  rateWindow,
  slo,
  leastTokens,
  setupNamespace,
  setupGateway,
  setupModelStore,
  setupSecret,
  setupRoles,
];
