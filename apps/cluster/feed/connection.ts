// From the flags to what a live feed needs.
import { slo } from "../../../agent/model/slo.ts";
import { messageOf } from "../../../common/errors.ts";
import { type Setting, type Settings, UsageError } from "../../../common/settings/setting.ts";
import { readTextFile } from "../../../common/text-file.ts";
import { KubeApi } from "../../../toolkit/clients/kubernetes/api.ts";
import { loadContext } from "../../../toolkit/clients/kubernetes/kubeconfig.ts";
import { type Prometheus, prometheusAt } from "../../../toolkit/clients/prometheus/index.ts";
import { DEFAULT_SITE, type SiteNames, type Targets } from "../picture/inputs.ts";
import type { ClusterContext } from "../picture/types/index.ts";
import * as flags from "../settings/index.ts";

export interface Connection {
  api: KubeApi;
  context: ClusterContext;
  prometheus?: Prometheus | "none";
  refreshMs: number;
  windowSeconds: number;
  targets: Targets;
  site: SiteNames;
}

function prometheusOf(setting: Settings): Connection["prometheus"] {
  const read = (flag: Setting<string | undefined>): string | undefined => {
    const file = setting(flag);
    try {
      return file === undefined ? undefined : readTextFile(file).trim();
    } catch (error) {
      throw new UsageError(`--${flag.flag}: ${messageOf(error)}`);
    }
  };
  const token = (): string | undefined =>
    read(flags.prometheusTokenFile) ?? process.env.ACCELENS_PROMETHEUS_TOKEN?.trim();
  const url = setting(flags.prometheus);
  const ca = read(flags.prometheusCaFile);
  if (url && setting(flags.noPrometheus)) throw new UsageError("give only one of --prometheus and --no-prometheus");
  if (!url) {
    if (ca !== undefined || setting(flags.prometheusTokenFile) !== undefined) {
      throw new UsageError("a token or a CA goes with --prometheus URL, as the API server's proxy passes neither on");
    }
    return setting(flags.noPrometheus) ? "none" : undefined;
  }
  if (ca !== undefined && !ca.includes("-----BEGIN"))
    throw new UsageError("--prometheus-ca-file accepts a file of PEM certificates");
  if (!/^[!-~]+$/.test(token() ?? "none")) throw new UsageError("the token for --prometheus must be one word of ASCII");
  return prometheusAt(url, { token, ca });
}

/** The kubeconfig is read once, here, so that a later `kubectl config use-context` cannot move the console. */
export function connectionOf(setting: Settings): Connection {
  const prometheus = prometheusOf(setting);
  const kube = loadContext(setting(flags.kubeconfig), setting(flags.context), process.env);
  const namespace = setting(flags.allNamespaces) ? undefined : (setting(flags.namespace) ?? kube.namespace);
  return {
    api: new KubeApi(kube),
    context: {
      name: kube.name,
      server: kube.server.origin,
      kubeconfig: setting(flags.kubeconfig),
      namespace,
      demo: false,
    },
    prometheus,
    refreshMs: setting(flags.refresh),
    windowSeconds: Math.round(setting(flags.rateWindow) / 1000),
    targets: { p95Seconds: setting(slo), leastTokensPerSecond: setting(flags.leastTokens) },
    site: {
      namespace: setting(flags.setupNamespace) ?? namespace ?? DEFAULT_SITE.namespace,
      gateway: setting(flags.setupGateway),
      roles: setting(flags.setupRoles),
      modelStore: setting(flags.setupModelStore),
      tokenSecret: setting(flags.setupSecret),
    },
  };
}
