{{- $account := .Values.serviceAccount | default dict }}
{{- $createRoles := dig "create" true (.Values.rbac | default dict) }}
{{- if dig "create" true $account }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "accelens.serviceAccount" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "accelens.labels" . | nindent 4 }}
  {{- with $account.annotations }}
  annotations:
    {{- include "accelens.texts" . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- else if and $createRoles (not $account.name) (or .Values.privileges.podWatch .Values.privileges.openshiftScc) }}
  {{- fail "serviceAccount.create is false, so set serviceAccount.name: the agent's rights would go to every pod of the namespace's default account" }}
{{- end }}
{{- if and $createRoles .Values.privileges.podWatch }}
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
{{- if and $createRoles .Values.privileges.openshiftScc }}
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
