# Spools to Azure Blob Storage. The container is created if it is absent. First:
#   kubectl create secret generic azure-keys --from-literal=AZURE_STORAGE_CONNECTION_STRING='...'
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  exchange:
    azure:
      account: acme
      container: spool
      credentialsSecret: azure-keys
