# Spools to HDFS. A path with no scheme is on the fs.defaultFS of core-site.xml.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hadoop
data:
  core-site.xml: |
    <configuration>
      <property><name>fs.defaultFS</name><value>hdfs://namenode.hadoop.svc:8020</value></property>
    </configuration>
---
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "484"
  exchange:
    hadoop:
      configMap: hadoop
      paths: [/tmp/trino-spool]
      permissions: "0770"
