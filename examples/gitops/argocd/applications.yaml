# The operator, from a chart and an image that you have pushed. See docs/install.md.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: querycluster
  namespace: argocd
spec:
  project: default
  source:
    repoURL: registry.example.com/charts
    chart: querycluster-operator
    targetRevision: 0.1.0
    helm:
      valuesObject:
        image:
          repository: registry.example.com/querycluster
  destination:
    server: https://kubernetes.default.svc
    namespace: querycluster
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
---
# A folder of QueryClusters in your own repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: analytics
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    path: analytics
    targetRevision: main
  destination:
    server: https://kubernetes.default.svc
    namespace: analytics
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
    # The CRD may arrive after the first attempt.
    retry:
      limit: 10
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
