# Spools to Amazon S3. The bucket is created if it is absent. First:
#   kubectl create secret generic s3-keys --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
# Or leave out credentialsSecret, and set serviceAccount.name to one that has an IAM role.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  exchange:
    s3:
      bucket: acme-spool
      region: eu-west-1
      credentialsSecret: s3-keys
