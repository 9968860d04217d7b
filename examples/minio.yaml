# Spools to MinIO, or any other store with the S3 API. First:
#   kubectl create secret generic minio-keys --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  exchange:
    s3:
      endpoint: http://minio.minio.svc:9000
      bucket: spool
      credentialsSecret: minio-keys
  trino:
    catalogs:
      - name: tpch
        properties:
          connector.name: tpch
