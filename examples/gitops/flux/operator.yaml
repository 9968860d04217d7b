# The operator, from a chart and an image that you have pushed. See docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: querycluster
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: querycluster-operator
  namespace: querycluster
spec:
  interval: 1h
  url: oci://registry.example.com/charts/querycluster-operator
  ref:
    tag: 0.1.0
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: copy
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: querycluster
  namespace: querycluster
spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: querycluster-operator
  values:
    image:
      repository: registry.example.com/querycluster
