# One worker for every two unfinished queries. The cluster needs spec.monitoring, and no workers.autoscaling.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: analytics
spec:
  scaleTargetRef:
    apiVersion: querycluster.dev/v1alpha1
    kind: QueryCluster
    name: analytics
  minReplicaCount: 1
  maxReplicaCount: 20
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 600
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: >-
          sum(trino_execution_name_QueryManager_SubmittedQueries{namespace="analytics"}
          - trino_execution_name_QueryManager_CompletedQueries{namespace="analytics"})
        threshold: "2"
