{{- $root := . }}
{{- $several := gt (len (.Values.hardware | default dict)) 1 }}
{{- range $mix := include "accelens.mixes" .Values.hardware | fromJsonArray }}
{{- $values := deepCopy $root.Values }}
{{- include "accelens.placeOn" (dict "values" $values "mix" $mix) }}
{{- if $several }}{{ include "accelens.equipFor" (dict "values" $values "mix" $mix) }}{{ end }}
{{- $component := ternary (join "-" $mix) "" $several }}
{{- $privileges := $values.privileges }}
{{- $mounts := dict }}
{{- if $privileges.podResources }}
  {{- /* The folder, because a restarted kubelet replaces the socket. A wrong path must not keep the pod from starting. */}}
  {{- $folder := printf "%s/pod-resources" $values.kubeletRoot | clean }}
  {{- $_ := set $mounts "pod-resources" (dict "hostPath" $folder "mountPath" "/var/lib/kubelet/pod-resources" "type" "DirectoryOrCreate") }}
{{- end }}
{{- if $privileges.containerLogNames }}
  {{- $_ := set $mounts "container-log-names" (dict "hostPath" "/var/log/containers" "mountPath" "/var/log/containers" "type" "DirectoryOrCreate") }}
{{- end }}
{{- range $name, $mount := $privileges.hostMounts }}
  {{- $_ := set $mounts (printf "host-%s" $name) $mount }}
{{- end }}
{{- if and $privileges.kernelLog (not (hasKey $mounts "host-dev")) }}
  {{- $_ := set $mounts "kernel-log" (dict "hostPath" "/dev/kmsg" "mountPath" "/dev/kmsg" "type" "CharDevice") }}
{{- end }}
{{- /* A pod that mounts nothing of the node may be in a namespace whose Pod Security level forbids it. */}}
{{- $mountsNode := not (empty $mounts) }}
{{- $state := $values.state | default dict }}
{{- $stateVolume := $state.volume | default "auto" }}
{{- $stateOnNode := or (eq $stateVolume "hostPath") (and (eq $stateVolume "auto") $mountsNode) }}
{{- $operator := $values.gpuOperator | default dict }}
{{- $toolkitWait := ternary (int $operator.toolkitWaitSeconds) 0 $mountsNode }}
{{- $annotations := $values.podAnnotations | default dict }}
{{- if $operator.nri }}
  {{- $_ := set $values "runtimeClassName" "" }}
  {{- $_ := set $annotations "nvidia.cdi.k8s.io/container.agent" "management.nvidia.com/gpu=all" }}
{{- end }}
{{- $security := include "accelens.securityContext" $values | fromYaml }}
{{- $sharesState := and $stateOnNode (ne (int $security.runAsUser) 0) }}
{{- $env := dict "STATE_DIRECTORY" "/var/lib/accelens" }}
{{- with $values.agent.expectDevices }}
  {{- $_ := set $env "ACCELENS_EXPECT_DEVICES" (int .) }}
{{- end }}
{{- if $privileges.nvidiaDevices }}
  {{- $_ := set $env "NVIDIA_VISIBLE_DEVICES" "all" }}
  {{- $_ := set $env "NVIDIA_DRIVER_CAPABILITIES" (ternary "compute,utility" "utility" $privileges.dcgmProfiling) }}
{{- else }}
  {{- /* The DCGM image's base asks for all GPUs by itself. */}}
  {{- $_ := set $env "NVIDIA_VISIBLE_DEVICES" "void" }}
{{- end }}
{{- if $privileges.migMonitoring }}
  {{- $_ := set $env "NVIDIA_MIG_MONITOR_DEVICES" "all" }}
{{- end }}
{{- range $name, $value := $values.agent.env }}
  {{- $_ := set $env $name $value }}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ list (include "accelens.name" $root) $component | compact | join "-" }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "accelens.labels" $root | nindent 4 }}
  {{- with $values.annotations }}
  annotations:
    {{- include "accelens.texts" . | nindent 4 }}
  {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "accelens.selector" $root | nindent 6 }}
      {{- with $component }}
      accelens/hardware: {{ . }}
      {{- end }}
  {{- with $values.updateStrategy }}
  updateStrategy:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  template:
    metadata:
      labels:
        {{- include "accelens.labels" $root | nindent 8 }}
        {{- with $component }}
        accelens/hardware: {{ . }}
        {{- end }}
        {{- with $values.podLabels }}{{ include "accelens.texts" . | nindent 8 }}{{ end }}
      {{- with $annotations }}
      annotations:
        {{- include "accelens.texts" . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "accelens.serviceAccount" $root | quote }}
      automountServiceAccountToken: {{ $privileges.podWatch }}
      hostPID: {{ $privileges.hostPID }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- /* On the node's network the default policy would not resolve a Service, such as agent.dcgmHost. */}}
      {{- with $values.dnsPolicy | default (and $values.hostNetwork "ClusterFirstWithHostNet") }}
      dnsPolicy: {{ . }}
      {{- end }}
      {{- with $values.podSecurityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- /* A Service named accelens would add ACCELENS_* variables, which the agent takes for flags. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      {{- range $key := list "runtimeClassName" "priorityClassName" }}
      {{- with get $values $key }}
      {{ $key }}: {{ quote . }}
      {{- end }}
      {{- end }}
      {{- with $values.nodeSelector }}
      nodeSelector:
        {{- include "accelens.texts" . | nindent 8 }}
      {{- end }}
      {{- range $key := list "affinity" "tolerations" "imagePullSecrets" }}
      {{- with get $values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if or $toolkitWait $sharesState $values.initContainers }}
      initContainers:
        {{- if $toolkitWait }}
        {{- $script := include "accelens.waitForToolkit" $toolkitWait }}
        {{- $mount := dict "name" "toolkit-validations" "mountPath" "/run/nvidia/validations" "readOnly" true }}
        {{- include "accelens.initContainer" (dict "root" $root "name" "wait-for-toolkit" "script" $script "user" 65532 "group" 65532 "mount" $mount) | nindent 8 }}
        {{- end }}
        {{- if $sharesState }}
        {{- $group := int $security.runAsGroup }}
        {{- $script := include "accelens.shareState" $group }}
        {{- $mount := dict "name" "state" "mountPath" "/var/lib/accelens" }}
        {{- include "accelens.initContainer" (dict "root" $root "name" "share-state" "script" $script "user" 0 "group" $group "mount" $mount) | nindent 8 }}
        {{- end }}
        {{- with $values.initContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
      containers:
        - name: agent
          image: {{ include "accelens.image" $root }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args:
            - serve
            - --listen=:{{ $values.port }}
            - --interval={{ $values.agent.interval }}
            {{- if $privileges.podResources }}
            - --pod-resources-socket=/var/lib/kubelet/pod-resources/kubelet.sock
            {{- end }}
            {{- with $values.agent.compat }}
            - --compat={{ join "," . }}
            {{- end }}
            {{- with $values.agent.podLabels }}
            - --pod-labels={{ join "," . }}
            {{- end }}
            {{- with $values.agent.dcgmHost }}
            - {{ printf "--dcgm-host=%s" . | quote }}
            {{- end }}
            {{- if $values.webConfig.secretName }}
            - {{ printf "--web-config=/etc/accelens/web/%s" $values.webConfig.key | quote }}
            {{- end }}
            {{- range $values.agent.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            {{- range $name, $value := $env }}
            - name: {{ $name }}
              value: {{ include "accelens.text" $value }}
            {{- end }}
            {{- with $values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - name: metrics
              containerPort: {{ $values.port }}
          readinessProbe:
            {{- include "accelens.probe" (list $root "/readyz") | nindent 12 }}
            periodSeconds: 10
          livenessProbe:
            {{- include "accelens.probe" (list $root "/healthz") | nindent 12 }}
            periodSeconds: 30
            failureThreshold: 4
          {{- with $values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            {{- toYaml $security | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: state
              mountPath: /var/lib/accelens
            {{- range $name, $mount := $mounts }}
            - name: {{ $name }}
              mountPath: {{ $mount.mountPath | quote }}
              readOnly: {{ not $mount.writable }}
              {{- if and (hasPrefix "host-" $name) (eq ($mount.type | default "") "DirectoryOrCreate") }}
              {{- /* A folder that is filled later may be filled by a mount, as a driver container does. */}}
              mountPropagation: HostToContainer
              {{- end }}
            {{- end }}
            {{- range $kind := list "configMaps" "secrets" }}
            {{- range $index, $name := get $values.agent $kind }}
            - name: {{ lower $kind }}-{{ $index }}
              mountPath: {{ printf "/etc/accelens/files/%s" $name | quote }}
              readOnly: true
            {{- end }}
            {{- end }}
            {{- if $values.webConfig.secretName }}
            - name: web-config
              mountPath: /etc/accelens/web
              readOnly: true
            {{- end }}
            {{- with $values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
        - name: state
          {{- if $stateOnNode }}
          hostPath:
            path: {{ $state.hostPath | default (printf "/var/lib/accelens/%s" (include "accelens.name" $root)) | quote }}
            type: DirectoryOrCreate
          {{- else }}
          emptyDir:
            sizeLimit: 16Mi
          {{- end }}
        {{- if $toolkitWait }}
        - name: toolkit-validations
          hostPath:
            path: /run/nvidia/validations
            type: DirectoryOrCreate
        {{- end }}
        {{- range $name, $mount := $mounts }}
        - name: {{ $name }}
          hostPath:
            path: {{ $mount.hostPath | quote }}
            type: {{ $mount.type | default "Directory" }}
        {{- end }}
        {{- range $index, $name := $values.agent.configMaps }}
        - name: configmaps-{{ $index }}
          configMap:
            name: {{ quote $name }}
        {{- end }}
        {{- range $index, $name := $values.agent.secrets }}
        - name: secrets-{{ $index }}
          secret:
            secretName: {{ quote $name }}
        {{- end }}
        {{- with $values.webConfig.secretName }}
        - name: web-config
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with $values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
