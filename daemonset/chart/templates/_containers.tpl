{{/* Takes the values. Gives the agent's security context: what its privileges need, under what the user has set. */}}
{{- define "accelens.securityContext" -}}
{{- $privileges := .privileges }}
{{- $ofPod := .podSecurityContext | default dict }}
{{- $own := .securityContext | default dict }}
{{- $added := list }}
{{- if $privileges.inspectProcesses }}{{ $added = concat $added (list "SYS_PTRACE" "DAC_READ_SEARCH") }}{{ end }}
{{- if or $privileges.dcgmProfiling $privileges.migMonitoring }}{{ $added = append $added "SYS_ADMIN" }}{{ end }}
{{- /* No capability opens /dev/kmsg: the device cgroup forbids it to all but privileged containers. */}}
{{- $privileged := dig "privileged" (or $privileges.privileged $privileges.kernelLog) $own }}
{{- /* Kubernetes gives added capabilities only to UID 0. */}}
{{- $needsRoot := or $privileges.podResources $privileged $added }}
{{- $mayBeRoot := not (dig "runAsNonRoot" $ofPod.runAsNonRoot $own) }}
{{- $user := ternary 0 65532 (and $needsRoot $mayBeRoot | empty | not) }}
{{- $user = dig "runAsUser" (dig "runAsUser" $user $ofPod) $own | int }}
{{- $context := dict "readOnlyRootFilesystem" true "runAsNonRoot" (ne $user 0) "runAsUser" $user }}
{{- $_ := set $context "runAsGroup" (dig "runAsGroup" $user $ofPod) }}
{{- if $privileged }}
  {{- $_ := set $context "privileged" true }}
{{- else }}
  {{- $capabilities := dict "drop" (list "ALL") }}
  {{- with $added }}{{ $_ := set $capabilities "add" . }}{{ end }}
  {{- $_ := set $context "capabilities" $capabilities }}
  {{- $_ := set $context "allowPrivilegeEscalation" (has "SYS_ADMIN" $added) }}
  {{- $_ := set $context "seccompProfile" ($ofPod.seccompProfile | default (dict "type" "RuntimeDefault")) }}
{{- end }}
{{- if $privileges.seLinuxUnconfined }}{{ $_ := set $context "seLinuxOptions" (dict "type" "spc_t") }}{{ end }}
{{- range $key, $value := $own }}{{ $_ := set $context $key $value }}{{ end }}
{{- toYaml $context }}
{{- end }}

{{/* Takes `root`, `name`, `script`, `user`, `group` and `mount`. Gives an init container that has no capability. */}}
{{- define "accelens.initContainer" -}}
{{- $values := .root.Values -}}
- name: {{ .name }}
  image: {{ include "accelens.image" .root }}
  imagePullPolicy: {{ $values.image.pullPolicy }}
  command:
    - sh
    - -c
    - |
      {{- .script | nindent 6 }}
  env:
    {{- /* The DCGM image's base asks for all GPUs by itself, and would not start before the driver. */}}
    - name: NVIDIA_VISIBLE_DEVICES
      value: void
  {{- with $values.resources }}
  resources:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  securityContext:
    readOnlyRootFilesystem: true
    runAsNonRoot: {{ ne .user 0 }}
    runAsUser: {{ .user }}
    runAsGroup: {{ .group }}
    allowPrivilegeEscalation: false
    seccompProfile:
      type: RuntimeDefault
    capabilities:
      drop: [ALL]
    {{- if $values.privileges.seLinuxUnconfined }}
    seLinuxOptions:
      type: spc_t
    {{- end }}
  volumeMounts:
    {{- list .mount | toYaml | nindent 4 }}
{{- end }}

{{/*
Takes the seconds to wait. A container gets the driver's libraries only as it starts, so an agent that starts before
the toolkit stays blind. The wait has an end, because an agent that reports a missing driver is better than none.
*/}}
{{- define "accelens.waitForToolkit" -}}
waited=0
until [ -f /run/nvidia/validations/toolkit-ready ]; do
  if [ $waited -ge {{ . }} ]; then
    echo "The GPU Operator has not validated the container toolkit after $waited s. Starting without it."
    exit 0
  fi
  [ $waited -gt 0 ] || echo "Waiting up to {{ . }} s for the GPU Operator to validate the container toolkit."
  sleep 1
  waited=$((waited + 1))
done
{{- end }}

{{/*
Takes the agent's group. The kubelet makes a hostPath folder for root alone, and fsGroup does not apply to it. Root
stays the owner, so this needs no capability, and a later agent that runs as root can still write there.
*/}}
{{- define "accelens.shareState" -}}
find /var/lib/accelens -user 0 -exec chgrp {{ . }} {} + -exec chmod g+rwX {} +
{{- end }}
