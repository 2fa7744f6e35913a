import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { serve } from "../../cli/commands/serve.ts";
import { fixtureJson } from "../released/read.ts";
import { CHART, MANIFEST, objectsIn, PRESETS, preset, render, runTool, valuesFile } from "../support/chart.ts";
import { ROOT, scratch } from "../support/processes.ts";
import { lacks, tool } from "../support/tools.ts";

const set = (...values: string[]) => values.flatMap((value) => ["--set", value]);
const text = (file: string) => readFileSync(file, "utf8");

describe.skipIf(lacks("helm"))("the Helm chart", () => {
  it("is what the plain manifest was rendered from", async () => {
    const rendered = await runTool(join(ROOT, "daemonset/render-manifest"), [], { env: { HELM: tool("helm") } });
    expect(objectsIn(text(MANIFEST)).all, "run daemonset/render-manifest").toEqual(objectsIn(rendered).all);
  });

  it("has the package's version", () => {
    const { version } = JSON.parse(text(join(ROOT, "package.json")));
    expect(parse(text(join(CHART, "Chart.yaml")))).toMatchObject({ version, appVersion: version });
  });

  it.each(PRESETS)("lints with the preset %s", async (name) => {
    expect(await runTool(tool("helm"), ["lint", "--strict", CHART, ...preset(name)])).toContain("0 chart(s) failed");
  });

  it("takes by default no capability, no writable mount but its state, no log, and only the right to read pods", async () => {
    const { pod, container, ofKind } = await render();
    expect(container.securityContext).toMatchObject({ allowPrivilegeEscalation: false, readOnlyRootFilesystem: true });
    expect([container.securityContext.capabilities, container.securityContext.privileged]).toEqual([
      { drop: ["ALL"] },
      undefined,
    ]);
    expect(pod.volumes.flatMap((volume) => volume.hostPath?.path ?? [])).toEqual([
      "/var/lib/accelens/accelens",
      "/var/log/containers",
      "/var/lib/kubelet/pod-resources",
    ]);
    expect(container.volumeMounts.filter((mount) => !mount.readOnly).map((mount) => mount.name)).toEqual([
      "tmp",
      "state",
    ]);
    expect(ofKind("ClusterRole")[0].rules).toEqual([
      { apiGroups: [""], resources: ["pods"], verbs: ["list", "watch"] },
    ]);
  });

  it("says of each privilege what it buys, and each changes what is installed", async () => {
    const values = text(join(CHART, "values.yaml"));
    const { hostMounts: _, ...switches } = parse(values).privileges;
    const plain = (await render()).all;
    for (const [name, on] of Object.entries(switches)) {
      expect(values).toMatch(new RegExp(`# Buys .*\\n( +#.*\\n)* +${name}:`));
      expect((await render(set(`privileges.${name}=${!on}`))).all, name).not.toEqual(plain);
    }
  });

  it("gives the agent only flags that it accepts, and files where the manual says", async () => {
    const { properties } = JSON.parse(text(join(CHART, "values.schema.json")));
    const compat = serve.settings.find(({ flag }) => flag === "compat")!;
    expect(properties.agent.properties.compat.items.enum.toSorted()).toEqual(compat.type.choices!.toSorted());
    const agent = ["compat={dcgm}", "podLabels={app}", "dcgmHost=engine:5555", "configMaps={counters}"];
    const { pod, container } = await render(set("webConfig.secretName=web", ...agent.map((value) => `agent.${value}`)));
    const flags = container.args.slice(1).map((argument) => argument.slice(2, argument.indexOf("=")));
    expect(flags).toHaveLength(7);
    expect(serve.settings.map(({ flag }) => flag)).toEqual(expect.arrayContaining(flags));
    const { name } = container.volumeMounts.find(({ mountPath }) => mountPath === "/etc/accelens/files/counters");
    expect(pod.volumes).toContainEqual({ name, configMap: { name: "counters" } });
  });

  it("adds capabilities by name", async () => {
    const { container } = await render(set("privileges.inspectProcesses=true", "privileges.dcgmProfiling=true"));
    expect(container.securityContext.capabilities.add).toEqual(["SYS_PTRACE", "DAC_READ_SEARCH", "SYS_ADMIN"]);
  });

  it.each([
    ["privileges.hostPid=true", /hostPid/],
    ["agent.compat={nvidia}", /compat/],
    ["image.repository=registry.example/accelens:1", /repository/],
    ["kubeletRoot=var/lib", /kubeletRoot/],
    ["image.digest=latest", /digest/],
    ["serviceAccount.create=false", /set serviceAccount.name/],
  ])("refuses %s", async (value, cause) => {
    const refusal = await render(set(value)).catch((error) => error);
    expect(refusal.stderr).toMatch(cause);
  });

  it("keeps values text, whatever they look like", async () => {
    const { pod, container } = await render(
      set("nodeSelector.gpu=true", "agent.env.COUNT=1000000", "agent.extraArgs={--slo=a: #b}"),
    );
    expect(pod.nodeSelector.gpu).toBe("true");
    expect(container.env).toContainEqual({ name: "COUNT", value: "1000000" });
    expect(container.args.at(-1)).toBe("--slo=a: #b");
  });

  it.each([
    [[], "http", { httpGet: { path: "/healthz", scheme: "HTTP" } }],
    [["webConfig.secretName=web", "webConfig.tls=false"], "http", { httpGet: { scheme: "HTTP" } }],
    [["webConfig.secretName=web"], "https", { httpGet: { scheme: "HTTPS" } }],
    [["webConfig.secretName=web", "webConfig.clientCertificates=true"], "https", { tcpSocket: { port: "metrics" } }],
  ])("makes probes and monitors follow the web config %j", async (values, scheme, probe) => {
    const { container, ofKind } = await render(set("monitor.kind=PodMonitor", ...values));
    expect(container.livenessProbe).toMatchObject(probe);
    expect(container.args.includes("--web-config=/etc/accelens/web/web-config.yml")).toBe(values.length > 0);
    expect(ofKind("PodMonitor")[0].spec.podMetricsEndpoints).toMatchObject([
      { port: "metrics", scheme, honorLabels: true },
    ]);
  });

  it("gives a ServiceMonitor the Service that it selects", async () => {
    const { ofKind } = await render(set("monitor.kind=ServiceMonitor", "monitor.labels.release=stack"));
    const [[monitor], [service], [daemonSet]] = ["ServiceMonitor", "Service", "DaemonSet"].map(ofKind);
    expect(monitor.metadata.labels.release).toBe("stack");
    expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
    expect(daemonSet.spec.template.metadata.labels).toMatchObject(service.spec.selector);
    expect(monitor.spec.endpoints[0].port).toBe(service.spec.ports[0].name);
  });

  it("takes the values that every chart has", async () => {
    const digest = `sha256:${"ab".repeat(32)}`;
    const { all, pod, container, ofKind } = await render(
      valuesFile({
        image: { digest },
        nameOverride: "gpu",
        fullnameOverride: "watcher",
        commonLabels: { team: "platform" },
        serviceAccount: { create: false, name: "given" },
        podSecurityContext: { runAsUser: 1000000, fsGroup: 2000 },
        securityContext: { readOnlyRootFilesystem: false },
        initContainers: [{ name: "own", image: "busybox" }],
        extraVolumes: [{ name: "more", emptyDir: {} }],
        extraVolumeMounts: [{ name: "more", mountPath: "/more" }],
        hostNetwork: true,
        monitor: { kind: "PodMonitor", scrapeTimeout: "5s", sampleLimit: 1000000 },
      }),
    );
    expect(all.map(({ kind }) => kind)).not.toContain("ServiceAccount");
    for (const { metadata } of all)
      expect(metadata).toMatchObject({
        name: "watcher",
        labels: { "app.kubernetes.io/name": "gpu", team: "platform" },
      });
    expect(ofKind("ClusterRoleBinding")[0].subjects[0].name).toBe("given");
    expect(pod).toMatchObject({ serviceAccountName: "given", hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" });
    expect(pod.securityContext.fsGroup).toBe(2000);
    expect([pod.initContainers, pod.volumes, container.volumeMounts].map((list) => list.at(-1).name)).toEqual([
      "own",
      "more",
      "more",
    ]);
    expect(container.image).toBe(`accelens@${digest}`);
    expect(container.securityContext).toMatchObject({ runAsUser: 1000000, readOnlyRootFilesystem: false });
    expect(ofKind("PodMonitor")[0].spec).toMatchObject({
      sampleLimit: 1000000,
      podMetricsEndpoints: [{ scrapeTimeout: "5s" }],
    });
  });

  it("keeps the target's own pod label when honorLabels is off, since only a clash makes exported_pod", async () => {
    const { ofKind } = await render(set("monitor.kind=PodMonitor", "monitor.honorLabels=false"));
    const [{ honorLabels, relabelings }] = ofKind("PodMonitor")[0].spec.podMetricsEndpoints;
    expect(honorLabels).toBe(false);
    expect(relabelings.filter(({ action }) => action === "labeldrop")).toEqual([
      { action: "labeldrop", regex: "endpoint" },
    ]);
  });

  it("renders with the defaults of 0.1.0 alone, which is what --reuse-values leaves it", async () => {
    const chart = join(scratch(), "chart");
    cpSync(CHART, chart, { recursive: true });
    const released = new Set(fixtureJson("names.json").shipped.chartValues);
    const values = parse(text(join(CHART, "values.yaml")));
    for (const [key, value] of Object.entries<any>(values)) {
      if (!released.has(key)) delete values[key];
      else if (["image", "agent", "privileges", "monitor", "prometheusRule"].includes(key))
        for (const inner of Object.keys(value)) if (!released.has(`${key}.${inner}`)) delete value[inner];
    }
    writeFileSync(join(chart, "values.yaml"), JSON.stringify(values));
    const options = set("monitor.kind=PodMonitor", "prometheusRule.enabled=true");
    expect((await render(options, chart)).all).toEqual((await render(options)).all);
  });

  it("gives each mix of hardware only what its nodes have, in any order of presets", async () => {
    const names = ["gpu-operator", "furiosa"];
    const { ofKind } = await render(names.flatMap(preset));
    expect((await render(names.toReversed().flatMap(preset))).ofKind("DaemonSet")).toEqual(ofKind("DaemonSet"));
    const summary = ofKind("DaemonSet").map(({ metadata, spec }) => {
      const { runtimeClassName, initContainers, volumes, containers } = spec.template.spec;
      return [
        metadata.name,
        runtimeClassName,
        containers[0].env.find(({ name }) => name === "NVIDIA_VISIBLE_DEVICES").value,
        initContainers?.[0].name,
        containers[0].securityContext.privileged,
        volumes.some(({ name }) => name === "host-furiosa-library"),
      ];
    });
    expect(summary.sort()).toEqual([
      ["accelens-furiosa", undefined, "void", undefined, true, true],
      ["accelens-furiosa-nvidia", "nvidia", "all", "wait-for-toolkit", true, true],
      ["accelens-nvidia", "nvidia", "all", "wait-for-toolkit", undefined, false],
    ]);
  });

  it("has the label that the GPU Operator waits for in the nodeSelector, and asks its NRI plugin by annotation", async () => {
    const { pod, ofKind } = await render([...preset("gpu-operator-26.7"), ...set("gpuOperator.nri=true")]);
    expect(pod.nodeSelector["nvidia.com/gpu.deploy.client"]).toBe("true");
    expect([pod.runtimeClassName, pod.priorityClassName]).toEqual([undefined, "system-node-critical"]);
    expect(ofKind("DaemonSet")[0].spec.template.metadata.annotations).toEqual({
      "nvidia.cdi.k8s.io/container.agent": "management.nvidia.com/gpu=all",
    });
  });

  it("adds the quota that a system priority needs, on GKE only", async () => {
    const quotasOn = async (version: string) =>
      (await render([...preset("gpu-operator"), "--kube-version", version])).ofKind("ResourceQuota").length;
    expect([await quotasOn("v1.34.1-gke.100"), await quotasOn("v1.34.1")]).toEqual([1, 0]);
  });

  it("waits for the toolkit, but not for ever", async () => {
    const { pod } = await render([...preset("gpu-operator"), ...set("gpuOperator.toolkitWaitSeconds=1")]);
    const folder = scratch();
    const wait = () =>
      runTool("sh", ["-c", pod.initContainers[0].command[2].replace("/run/nvidia/validations", folder)]);
    expect(await wait()).toContain("Starting without it");
    writeFileSync(join(folder, "toolkit-ready"), "");
    expect(await wait()).toBe("");
  });

  it.skipIf(process.getuid!() !== 0)("opens the node's state folder to an agent that is not root", async () => {
    const { pod, container } = await render(set("privileges.podResources=false"));
    const folder = scratch();
    chmodSync(folder, 0o755);
    writeFileSync(join(folder, "of-root"), "", { mode: 0o600 });
    // The folder is named as the working directory, since those above it may be closed to other users.
    const runAs = ({ runAsUser, runAsGroup }, script: string) => {
      const identity = [`--reuid=${runAsUser}`, `--regid=${runAsGroup}`, "--clear-groups", "--bounding-set=-all"];
      execFileSync("setpriv", [...identity, "sh", "-c", script], { cwd: folder, stdio: "pipe" });
    };
    const useState = () => runAs(container.securityContext, "cat of-root && touch of-agent");
    expect(useState).toThrow(/Permission denied/);
    const [{ command, securityContext }] = pod.initContainers;
    for (const _rollout of [1, 2]) {
      runAs(securityContext, command[2].replace("/var/lib/accelens", "."));
      useState();
    }
  });

  it("gives the alerts a runbook address and labels, and leaves out those that are disabled", async () => {
    const prometheusRule = {
      enabled: true,
      runbookBase: "https://wiki.example.com/alerts",
      alertLabels: { team: "platform" },
      disabledAlerts: ["AccelensSourceFailed"],
    };
    const { groups } = (await render(valuesFile({ prometheusRule }))).ofKind("PrometheusRule")[0].spec;
    const alert = (name: string) => groups.flatMap(({ rules }) => rules).find((rule) => rule.alert === name);
    expect(alert("AccelensSourceFailed")).toBeUndefined();
    expect(alert("AcceleratorDown")).toMatchObject({
      labels: { severity: "critical", team: "platform" },
      annotations: { runbook_url: "https://wiki.example.com/alerts#acceleratordown" },
    });
    const misspelt = valuesFile({ prometheusRule: { enabled: true, disabledAlerts: ["Nope"] } });
    await expect(render(misspelt)).rejects.toThrow(/no alert named Nope/);
  });

  it("passes rules and dashboards through unchanged", async () => {
    const chart = join(scratch(), "chart");
    cpSync(CHART, chart, { recursive: true });
    rmSync(join(chart, "files"), { recursive: true, force: true });
    const groups = ["a", "b"].map((name) => ({
      name,
      rules: [{ alert: name, expr: "up == 0", annotations: { summary: "{{ $labels.pod }}" } }],
    }));
    const dashboard = `${JSON.stringify({ legend: "{{pod}} <°C> \\d", title: "a: b" }, null, 2)}\n`;
    for (const folder of ["rules", "dashboards"]) mkdirSync(join(chart, "files", folder), { recursive: true });
    for (const group of groups)
      writeFileSync(join(chart, `files/rules/${group.name}.yml`), JSON.stringify({ groups: [group] }));
    for (const name of ["fleet", "node"]) writeFileSync(join(chart, `files/dashboards/${name}.json`), dashboard);

    const { ofKind } = await render(set("prometheusRule.enabled=true", "dashboards.enabled=true"), chart);
    expect(ofKind("PrometheusRule")[0].spec.groups).toEqual(groups);
    expect(
      ofKind("ConfigMap").map(({ metadata, data }) => [metadata.name, metadata.labels.grafana_dashboard, data]),
    ).toEqual([
      ["accelens-fleet", "1", { "accelens-fleet.json": dashboard }],
      ["accelens-node", "1", { "accelens-node.json": dashboard }],
    ]);
  });
});

describe.skipIf(lacks("systemd-analyze"))("the systemd unit", () => {
  it("passes systemd's own check with its drop-ins", async () => {
    const folder = scratch();
    const unit = join(folder, "accelens.service");
    // The check wants a command that is installed.
    writeFileSync(
      unit,
      text(join(ROOT, "daemonset/systemd/accelens.service")).replace("=accelens serve", "=true serve"),
    );
    cpSync(join(ROOT, "daemonset/systemd"), `${unit}.d`, {
      recursive: true,
      filter: (file) => !file.endsWith(".service"),
    });
    const verify = () => runTool(tool("systemd-analyze"), ["verify", "--recursive-errors=no", unit]);
    await verify();
    writeFileSync(join(`${unit}.d`, "misspelt.conf"), "[Service]\nProtectSytem=strict\n");
    await expect(verify()).rejects.toThrow(/ProtectSytem/);
  });
});
