{{- if not .Values.spec }}{{ fail "set spec in the values, or pass a manifest: -f examples/volume.yaml" }}{{ end -}}
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
spec: {{- toYaml .Values.spec | nindent 2 }}
