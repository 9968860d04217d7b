# Adds the health check to argocd-cm. List this folder under `components` where you install Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# Only a carrier, which is never applied. A generator that merges would have to know argocd-cm's namespace.
configMapGenerator:
  - name: querycluster-health
    files: [script=health.lua]
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
replacements:
  - source: {kind: ConfigMap, name: querycluster-health, fieldPath: data.script}
    targets:
      - select: {kind: ConfigMap, name: argocd-cm}
        fieldPaths: ["data.[resource.customizations.health.querycluster.dev_QueryCluster]"]
        options: {create: true}
