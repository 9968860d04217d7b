# Spools to Google Cloud Storage. Trino writes with an HMAC key, and deletes with a JSON key. First:
#   kubectl create secret generic gcs-keys --from-literal=GCS_ACCESS_ID=... --from-literal=GCS_SECRET=... --from-file=key.json
# With Workload Identity, leave out serviceAccountKey and set serviceAccount.name.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  exchange:
    gcs:
      bucket: acme-spool
      project: acme
      location: europe-west1
      credentialsSecret: gcs-keys
      serviceAccountKey: key.json
