// Stands in for the kubelet and the container runtime. It mounts over system folders, so only `inNamespace` may call it.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addPodLogs, holder, startKubelet } from "../simulators/kubelet/index.ts";
import { simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import { MANIFEST, objectsIn } from "./chart.ts";
import { containerId, podUid } from "./proc-tree.ts";
import { eventually, scratch, start } from "./processes.ts";

const mount = (...args: string[]) => execFileSync("mount", ["--no-mtab", ...args]);

/** Runs the plain manifest's container from an image's folder, on a node with one GPU that one pod holds. */
export async function runManifestPod(image: string, entrypoint: string[]) {
  const { pod, container } = objectsIn(readFileSync(MANIFEST, "utf8"));
  const node = scratch();
  const sockets = join(node, "var/lib/kubelet/pod-resources");
  mkdirSync(sockets, { recursive: true });
  await startKubelet([holder("trainer", [uuidOf(0)])], join(sockets, "kubelet.sock"));
  addPodLogs(join(node, "var/log"), { name: "trainer", uid: podUid(1), id: containerId(1) });
  const nvml = simulateNvml(["h100"]);

  for (const folder of ["/var/lib", "/var/log"]) mount("--bind", scratch(), folder);
  for (const { name, mountPath, readOnly } of container.volumeMounts) {
    const { hostPath } = pod.volumes.find((volume) => volume.name === name);
    if (hostPath) mkdirSync(mountPath, { recursive: true });
    // The kubelet makes a DirectoryOrCreate that is missing.
    if (hostPath) mkdirSync(join(node, hostPath.path), { recursive: true });
    // The one volume that is no hostPath is /tmp, which holds this test's files.
    mount("--rbind", hostPath ? join(node, hostPath.path) : mountPath, mountPath);
    if (readOnly) mount("-o", "remount,bind,ro", mountPath);
  }
  mount("--bind", "-o", "ro", image, image);

  const env = {
    ...Object.fromEntries(container.env.map(({ name, value }) => [name, value ?? "node-1"])),
    PATH: `${image}/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
    // What the NVIDIA runtime does for NVIDIA_VISIBLE_DEVICES.
    LD_LIBRARY_PATH: nvml.folder,
    // The faults and devices of the machine that runs the test must not decide it.
    ACCELENS_NO_KERNEL_LOG: "true",
    ACCELENS_SYS_ROOT: "/no-sys",
  };
  const readOnlyRoot = ["--mount", "sh", "-c", 'mount --no-mtab -o remount,bind,ro / && exec "$@"', "sh"];
  const unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"];
  const agent = start("unshare", [...readOnlyRoot, ...unprivileged, ...entrypoint, ...container.args], {
    env,
    cwd: "/",
  });

  const get = (path: string, port = "metrics") =>
    fetch(`http://127.0.0.1:${container.ports.find(({ name }) => name === port).containerPort}${path}`);
  const metrics = await eventually(async () => {
    const text = await (await get("/metrics")).text();
    if (!/^accel_allocation_info/m.test(text)) throw new Error("no allocation");
    return text;
  }).catch((cause) => Promise.reject(new Error(agent.output.stderr, { cause })));
  const probed = [container.readinessProbe, container.livenessProbe].map(({ httpGet }) =>
    get(httpGet.path, httpGet.port),
  );
  const probes = (await Promise.all(probed)).map(({ status }) => status);
  const status = readFileSync(`/proc/${agent.pid}/status`, "utf8");
  return { metrics, probes, status, exit: await agent.stop() };
}
