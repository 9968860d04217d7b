apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "querycluster.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- include "querycluster.strings" . | nindent 4 }}
  {{- end }}
{{- $rules := .Files.Get "files/rules.yaml" }}
{{- range .Values.watchNamespaces }}
{{- include "querycluster.grant" (list $ "Role" $.Release.Name . $rules) }}
{{- else }}
{{- include "querycluster.grant" (list . "ClusterRole" .Release.Name "" $rules) }}
{{- end }}
{{- $rules = include "querycluster.leaseRules" . }}
{{- include "querycluster.grant" (list . "Role" (print .Release.Name "-lease") .Release.Namespace $rules) }}
