import { generateKeyPairSync, randomUUID } from "node:crypto";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runTool } from "./chart.ts";
import { eventually, freePort, scratch, start } from "./processes.ts";
import { tool } from "./tools.ts";

export const CLUSTER_TOOLS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"];

const flags = (values: Record<string, unknown>) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** A real etcd, API server and DaemonSet controller on loopback. With no kubelet, pods stay Pending. */
export async function startCluster(moreControllers: string[] = []) {
  const folder = scratch();
  const file = (name: string, text: string | Buffer) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  start(
    tool("etcd"),
    flags({
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
      "unsafe-no-fsync": true,
    }),
  );

  const [port, token, ca] = [await freePort(), randomUUID(), join(folder, "apiserver.crt")];
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = file("accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
  const serverFlags = flags({
    "etcd-servers": etcdUrl,
    "cert-dir": folder,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "endpoint-reconciler-type": "none",
    "authorization-mode": "RBAC",
    "token-auth-file": file("tokens.csv", `${token},admin,1,system:masters\n`),
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "service-account-issuer": "accelens-test",
    "service-cluster-ip-range": "10.96.0.0/24",
    "allow-privileged": true,
  });
  const config = {
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
    clusters: [{ name: "test", cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": ca } }],
    users: [{ name: "admin", user: { token } }],
  };
  const env = { KUBECONFIG: file("kubeconfig", JSON.stringify(config)), HOME: folder };
  const kubectl = (...args: string[]) => runTool(tool("kubectl"), args, { env });

  const startServer = async () => {
    const started = start(tool("kube-apiserver"), serverFlags);
    await eventually(() => kubectl("get", "--raw=/readyz"), 100_000);
    return started;
  };
  let server = await startServer();
  const controllers = {
    controllers: ["daemonset", "serviceaccount", ...moreControllers].join(),
    "leader-elect": false,
    "secure-port": 0,
  };
  start(tool("kube-controller-manager"), flags({ kubeconfig: env.KUBECONFIG, ...controllers }));

  return {
    kubeconfig: env.KUBECONFIG,
    kubectl,
    helm: (...args: string[]) => runTool(tool("helm"), args, { env }),
    create: (objects: object[], ...args: string[]) =>
      runTool(tool("kubectl"), ["create", "-f", "-", ...args], {
        env,
        input: objects.map((one) => JSON.stringify(one)).join("\n"),
      }),
    get: async (...args: string[]) => JSON.parse(await kubectl("get", "-o", "json", ...args)),
    /** The variables and the folder that the kubelet would give a pod of this service account. */
    async podIdentity(namespace: string, account: string) {
      const credentials = scratch();
      writeFileSync(join(credentials, "token"), await kubectl("create", "token", account, "-n", namespace));
      copyFileSync(ca, join(credentials, "ca.crt"));
      return { credentials, env: { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: `${port}` } };
    },
    signalServer: (signal: NodeJS.Signals) => server.child.kill(signal),
    stopServer: () => server.stop("SIGKILL"),
    async startServer() {
      server = await startServer();
    },
  };
}
