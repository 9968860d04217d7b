image:
  # Where you pushed the archive from `make image`. The default is its own name, for a node that has loaded it.
  repository: localhost/querycluster
  # Default: the chart's appVersion. Quote a tag such as "1.10", which YAML would read as 1.1.
  tag: ""
  pullPolicy: IfNotPresent
# For the operator's own pod. A cluster's Jobs take theirs from its spec.
imagePullSecrets: []

crds:
  # The CRD is upgraded with the chart, and stays when the chart is uninstalled.
  install: true

# One holds the Lease and acts. The others stand by.
replicas: 1
# Confines the operator, and its rights, to these namespaces, which must exist. Default: all.
watchNamespaces: []

# How many provisioning Jobs may run at once, and how many sweeps.
maxJobs: 20
# How many clusters may roll at once when an upgrade of the operator changes their pods.
maxUpgrades: 5
# How many clusters may be reconciled at once.
concurrency: 16
# text or json.
logFormat: text

serviceAccount:
  annotations: {}

monitoring:
  # This and the alerts need the CRDs of the Prometheus Operator. Their labels are for its selectors.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap, which Grafana's sidecar finds by its label.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

resources:
  requests:
    cpu: 100m
    memory: 64Mi
  limits:
    memory: 256Mi
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
