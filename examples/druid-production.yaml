# Druid on your own PostgreSQL and ZooKeeper, with workers on spot nodes and results kept for six hours.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: events
spec:
  engine: Druid
  version: 37.0.0
  serviceAccount:
    annotations:
      eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/druid
  networkPolicy: {}
  exchange:
    s3: {bucket: acme-spool, region: eu-west-1}
  workers:
    replicas: 4
    resources:
      requests: {cpu: 8, memory: 32Gi, ephemeral-storage: 100Gi}
    podTemplate:
      spec:
        nodeSelector: {karpenter.sh/capacity-type: spot}
  druid:
    deepStorage:
      s3: {bucket: acme-segments, prefix: events, region: eu-west-1}
    metadataStore:
      url: jdbc:postgresql://postgres.example.com:5432/druid
      credentialsSecret: druid-database
    zookeeper:
      hosts: [zk-0.example.com:2181, zk-1.example.com:2181, zk-2.example.com:2181]
    results: {ttl: 6h}
    extensions: [druid-parquet-extensions]
    historical:
      replicas: 2
      resources:
        requests: {cpu: 4, memory: 16Gi, ephemeral-storage: 200Gi}
