# Iceberg tables on S3, with their catalog in PostgreSQL. The Secret `database` has its username and password.
# Trino does not create the catalog's two tables, so first run examples/iceberg/catalog.sql in that database.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: analytics
spec:
  version: "483"
  exchange:
    s3:
      bucket: acme-spool
      region: eu-west-1
      credentialsSecret: s3-keys
  trino:
    catalogs:
      - name: lake
        properties:
          connector.name: iceberg
          iceberg.catalog.type: jdbc
          iceberg.jdbc-catalog.catalog-name: lake
          iceberg.jdbc-catalog.driver-class: org.postgresql.Driver
          iceberg.jdbc-catalog.connection-url: jdbc:postgresql://postgres:5432/lake
          iceberg.jdbc-catalog.default-warehouse-dir: s3://acme-lake/tables
          fs.s3.enabled: true
          s3.region: eu-west-1
        secretProperties:
          iceberg.jdbc-catalog.connection-user: {name: database, key: username}
          iceberg.jdbc-catalog.connection-password: {name: database, key: password}
          s3.aws-access-key: {name: s3-keys, key: AWS_ACCESS_KEY_ID}
          s3.aws-secret-key: {name: s3-keys, key: AWS_SECRET_ACCESS_KEY}
