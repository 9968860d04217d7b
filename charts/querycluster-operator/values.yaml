image:
  # Where you pushed the archive from `make image`. The default is its own name, for a node that has loaded it.
  repository: localhost/querycluster
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
# For the operator's own pod. A cluster's Jobs take theirs from its spec.podTemplate.
imagePullSecrets: []

crds:
  # The CRD is upgraded with the chart, and stays when the chart is uninstalled.
  install: true

# How many provisioning Jobs may run at once, and how many sweeps.
maxJobs: 20
# How many clusters may be reconciled at once.
concurrency: 16

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
