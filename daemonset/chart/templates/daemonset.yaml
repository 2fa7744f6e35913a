{{- $privileges := .Values.privileges }}
{{- $mounts := dict }}
{{- if $privileges.podResources }}
  {{- /* The folder, because a restarted kubelet replaces the socket. A wrong path must not keep the pod from starting. */}}
  {{- $folder := printf "%s/pod-resources" .Values.kubeletRoot | clean }}
  {{- $_ := set $mounts "pod-resources" (dict "hostPath" $folder "mountPath" "/var/lib/kubelet/pod-resources" "type" "DirectoryOrCreate") }}
{{- end }}
{{- if $privileges.containerLogNames }}
  {{- $_ := set $mounts "container-log-names" (dict "hostPath" "/var/log/containers" "mountPath" "/var/log/containers" "type" "DirectoryOrCreate") }}
{{- end }}
{{- range $name, $mount := $privileges.hostMounts }}
  {{- $_ := set $mounts (printf "host-%s" $name) $mount }}
{{- end }}
{{- $env := dict }}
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
{{- range $name, $value := .Values.agent.env }}
  {{- $_ := set $env $name $value }}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "accelens.selector" . | nindent 6 }}
  {{- with .Values.updateStrategy }}
  updateStrategy:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  template:
    metadata:
      labels:
        {{- include "accelens.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ include "accelens.texts" . | nindent 8 }}{{ end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- include "accelens.texts" . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "accelens.name" . }}
      automountServiceAccountToken: {{ $privileges.podWatch }}
      hostPID: {{ $privileges.hostPID }}
      {{- /* A Service named accelens would add ACCELENS_* variables, which the agent takes for flags. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      {{- range $key := list "runtimeClassName" "priorityClassName" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ quote . }}
      {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- include "accelens.texts" . | nindent 8 }}
      {{- end }}
      {{- range $key := list "affinity" "tolerations" "imagePullSecrets" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: agent
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=:{{ .Values.port }}
            - --interval={{ .Values.agent.interval }}
            {{- if $privileges.podResources }}
            - --pod-resources-socket=/var/lib/kubelet/pod-resources/kubelet.sock
            {{- end }}
            {{- with .Values.agent.compat }}
            - --compat={{ join "," . }}
            {{- end }}
            {{- with .Values.agent.podLabels }}
            - --pod-labels={{ join "," . }}
            {{- end }}
            {{- with .Values.agent.dcgmHost }}
            - {{ printf "--dcgm-host=%s" . | quote }}
            {{- end }}
            {{- if .Values.webConfig.secretName }}
            - {{ printf "--web-config=/etc/accelens/web/%s" .Values.webConfig.key | quote }}
            {{- end }}
            {{- range .Values.agent.extraArgs }}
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
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          readinessProbe:
            {{- include "accelens.probe" (list . "/readyz") | nindent 12 }}
            periodSeconds: 10
          livenessProbe:
            {{- include "accelens.probe" (list . "/healthz") | nindent 12 }}
            periodSeconds: 30
            failureThreshold: 4
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            {{- include "accelens.securityContext" $privileges | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: tmp
              mountPath: /tmp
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
            {{- range $index, $name := get $.Values.agent $kind }}
            - name: {{ lower $kind }}-{{ $index }}
              mountPath: {{ printf "/etc/accelens/files/%s" $name | quote }}
              readOnly: true
            {{- end }}
            {{- end }}
            {{- if .Values.webConfig.secretName }}
            - name: web-config
              mountPath: /etc/accelens/web
              readOnly: true
            {{- end }}
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
        {{- range $name, $mount := $mounts }}
        - name: {{ $name }}
          hostPath:
            path: {{ $mount.hostPath | quote }}
            type: {{ $mount.type | default "Directory" }}
        {{- end }}
        {{- range $index, $name := .Values.agent.configMaps }}
        - name: configmaps-{{ $index }}
          configMap:
            name: {{ quote $name }}
        {{- end }}
        {{- range $index, $name := .Values.agent.secrets }}
        - name: secrets-{{ $index }}
          secret:
            secretName: {{ quote $name }}
        {{- end }}
        {{- with .Values.webConfig.secretName }}
        - name: web-config
          secret:
            secretName: {{ quote . }}
        {{- end }}
