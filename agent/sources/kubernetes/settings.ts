import { option, type ValueType } from "../../../common/settings/setting.ts";
import { httpUrl, listOf, path } from "../../../common/settings/values.ts";

export const podResourcesSocket = option({
  flag: "pod-resources-socket",
  placeholder: "PATH",
  help: "the kubelet's PodResources socket, when it is not in a usual place",
  type: path,
});

export const podLogRoot = option({
  flag: "pod-log-root",
  placeholder: "DIR",
  help: "the folder with the kubelet's containers/ and pods/ log folders, whose file names give pod names",
  type: path,
  default: "/var/log",
});

export const kubeApi = option({
  flag: "kube-api",
  placeholder: "URL",
  help: "the API server on which to watch the pods of node $NODE_NAME; inside a pod, the cluster's own",
  type: httpUrl,
});

export const kubeCredentials = option({
  flag: "kube-credentials",
  placeholder: "DIR",
  help: "the folder with the API server's token and ca.crt",
  type: path,
  default: "/var/run/secrets/kubernetes.io/serviceaccount",
});

const labelKey: ValueType<string> = {
  accepts: "a Kubernetes label key such as app.kubernetes.io/name",
  parse: (text) => (/^([a-z\d][a-z\d.-]{0,252}\/)?[A-Za-z\d][\w.-]{0,62}$/.test(text) ? text : undefined),
};

export const podLabels = option({
  flag: "pod-labels",
  placeholder: "KEY,…",
  help: "pod labels to report",
  type: listOf(labelKey),
});
