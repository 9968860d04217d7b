# Spools to Apache Ozone. Trino needs Ozone's client jar, and the Jobs need its HttpFS gateway.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ozone
data:
  core-site.xml: |
    <configuration>
      <property><name>fs.defaultFS</name><value>ofs://om.ozone.svc:9862</value></property>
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
      configMap: ozone
      paths: [/trino/spool]
      ozone:
        httpfs: http://httpfs.ozone.svc:14000
        clientImage: apache/ozone:2.2.1
