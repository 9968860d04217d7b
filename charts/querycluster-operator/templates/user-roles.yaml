{{- if not .Values.watchNamespaces }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-view
  labels: {{- include "querycluster.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [querycluster.dev]
    resources: [queryclusters, queryclusters/status, queryclusters/scale]
    verbs: [get, list, watch]
---
# Not the status: it records the roots that the cleaner empties.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-edit
  labels: {{- include "querycluster.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [querycluster.dev]
    resources: [queryclusters]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [querycluster.dev]
    resources: [queryclusters/scale]
    verbs: [update, patch]
{{- end }}
