{{- define "querycluster.selector" -}}
app.kubernetes.io/name: querycluster-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "querycluster.labels" -}}
{{ include "querycluster.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* Kubernetes wants strings in labels and annotations, and `--set a=1` gives a number. */}}
{{- define "querycluster.strings" -}}
{{- $strings := dict }}
{{- range $key, $value := . }}
{{- if not (kindIs "invalid" $value) }}
{{- $_ := set $strings $key (include "querycluster.string" $value) }}
{{- end }}
{{- end }}
{{- toYaml $strings }}
{{- end }}

{{- /* A values file gives floats, and Go would print 20260101 as 2.0260101e+07. */}}
{{- define "querycluster.string" -}}
{{ kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{- /* Takes (list $ LABELS). Ours win, since selectors depend on them. */}}
{{- define "querycluster.labelsWith" -}}
{{- $ours := include "querycluster.labels" (first .) | fromYaml }}
{{- merge $ours (include "querycluster.strings" (last . | default dict) | fromYaml) | toYaml }}
{{- end }}

{{- define "querycluster.image" -}}
{{ .Values.image.repository }}:{{ include "querycluster.string" .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- /* Takes (list $ KIND NAME NAMESPACE RULES): a role of that kind, bound to the operator. */}}
{{- define "querycluster.grant" -}}
{{- $root := index . 0 }}{{ $kind := index . 1 }}{{ $name := index . 2 }}{{ $namespace := index . 3 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "querycluster.labels" $root | nindent 4 }}
rules: {{- last . | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "querycluster.labels" $root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $root.Release.Name | quote }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}

{{- define "querycluster.leaseRules" -}}
# RBAC cannot limit a create to one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ .Release.Name | quote }}]
  verbs: [get, update]
{{- end }}
