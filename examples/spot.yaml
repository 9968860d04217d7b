# Spot workers that come and go with the load, beside one that is always there.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  serviceAccount:
    name: trino
  exchange:
    s3:
      bucket: acme-spool
      region: eu-west-1
  workers:
    resources:
      requests: {cpu: 7, memory: 56Gi}
    autoscaling:
      maxReplicas: 20
      workersPerQuery: 2
    podTemplate:
      spec:
        nodeSelector:
          karpenter.sh/capacity-type: spot
  workerGroups:
    - name: on-demand
      replicas: 1
      podTemplate:
        spec:
          nodeSelector:
            karpenter.sh/capacity-type: on-demand
  cleaner:
    schedule: "*/15 * * * *"
