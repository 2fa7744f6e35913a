{{- if .Values.prometheusRule.enabled }}
{{- /* The rules hold Prometheus's own templates, so they never pass through tpl. */}}
{{- $groups := list }}
{{- range $file, $_ := .Files.Glob "files/rules/*.yml" }}
  {{- $groups = concat $groups ($.Files.Get $file | fromYaml).groups }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}{{ include "accelens.texts" . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
