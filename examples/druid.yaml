# Druid with retries. PostgreSQL and ZooKeeper run as single nodes, on claims that outlast the cluster.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  engine: Druid
  version: 37.0.0
  exchange:
    s3:
      bucket: acme-spool
      region: eu-west-1
      credentialsSecret: s3-keys
  druid:
    deepStorage:
      s3:
        bucket: acme-segments
        region: eu-west-1
        credentialsSecret: s3-keys
