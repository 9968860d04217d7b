# In your own repository, operator/ holds operator.yaml, and analytics/ holds QueryClusters.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: platform
  namespace: flux-system
spec:
  interval: 1m
  url: https://git.example.com/platform.git
  ref:
    branch: main
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: querycluster
  namespace: flux-system
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: platform}
  path: ./operator
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: analytics
  namespace: flux-system
spec:
  # The CRD must come first.
  dependsOn:
    - name: querycluster
  interval: 10m
  sourceRef: {kind: GitRepository, name: platform}
  path: ./analytics
  # Create it elsewhere: pruned with a cluster, it would leave no way to empty the spool.
  targetNamespace: analytics
  prune: true
  wait: true
  # A rollout may be held for spec.rollout.maxWait, an hour by default.
  timeout: 70m
