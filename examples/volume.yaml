# Spools to a volume, with everything on one node: the quickest way to try it out.
# With a storage class that offers ReadWriteMany, drop accessMode and the pods spread.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  exchange:
    volume:
      size: 10Gi
      accessMode: ReadWriteOnce
  coordinator:
    resources:
      limits:
        memory: 2Gi
  workers:
    resources:
      limits:
        memory: 2Gi
  trino:
    catalogs:
      - name: tpch
        properties:
          connector.name: tpch
