apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
automountServiceAccountToken: false
{{- if .Values.privileges.podWatch }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "accelens.name" . }}
  labels:
    {{- include "accelens.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "accelens.name" . }}
  labels:
    {{- include "accelens.labels" . | nindent 4 }}
{{ include "accelens.binding" (list . "ClusterRole") }}
{{- end }}
{{- if .Values.privileges.openshiftScc }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
rules:
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [privileged]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
{{ include "accelens.binding" (list . "Role") }}
{{- end }}
