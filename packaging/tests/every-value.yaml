# Turns on every branch of the chart, with numbers where people leave out the quotes.
global: {team: data}
image: {repository: registry.example.com/querycluster, tag: 20260101, pullPolicy: Always}
imagePullSecrets: [{name: registry}]
replicas: 2
watchNamespaces: [analytics, "2026"]
logFormat: json
serviceAccount:
  annotations: {example.com/owner: data}
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}, interval: 1m}
  alerts: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true, labels: {grafana_dashboard: 1}}
resources:
  limits: {cpu: 1}
podAnnotations: {example.com/built: 1767225600, example.com/scrape: true}
podLabels: {team: data}
nodeSelector: {example.com/system: true}
tolerations: [{key: system, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: example.com/spot, operator: DoesNotExist}]
priorityClassName: high
