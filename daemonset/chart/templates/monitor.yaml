{{- $monitor := .Values.monitor }}
{{- $honorLabels := dig "honorLabels" true $monitor }}
{{- if $monitor.kind -}}
apiVersion: monitoring.coreos.com/v1
kind: {{ $monitor.kind }}
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
    {{- with $monitor.labels }}{{ include "accelens.texts" . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "accelens.selector" . | nindent 6 }}
  {{- with $monitor.sampleLimit }}
  sampleLimit: {{ int . }}
  {{- end }}
  {{ ternary "podMetricsEndpoints" "endpoints" (eq $monitor.kind "PodMonitor") }}:
    - port: metrics
      scheme: {{ include "accelens.scheme" . }}
      interval: {{ $monitor.interval }}
      {{- with $monitor.scrapeTimeout }}
      scrapeTimeout: {{ . }}
      {{- end }}
      honorLabels: {{ $honorLabels }}
      relabelings:
        {{- if $honorLabels }}
        # The agent's namespace, pod and container labels name workloads, so its own must not replace or join them.
        - { action: labeldrop, regex: namespace|pod|container }
        {{- end }}
        - { action: replace, targetLabel: job, replacement: accelens }
        - { action: replace, targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name] }
        # The pod's address would start every series anew with each rollout.
        - { action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name] }
        # The Operator's `endpoint` is the port's name, and the agent's is an engine's address.
        - { action: labeldrop, regex: endpoint }
        {{- with $monitor.relabelings }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- range $key := list "tlsConfig" "basicAuth" "metricRelabelings" }}
      {{- with get $monitor $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- if eq $monitor.kind "ServiceMonitor" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "accelens.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.port }}
      targetPort: metrics
{{- end }}
