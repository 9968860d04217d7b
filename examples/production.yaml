# Trino with TLS, two ways to log in, access rules, queues, and what usually goes with them.
apiVersion: querycluster.dev/v1alpha1
kind: QueryCluster
metadata:
  name: warehouse
spec:
  version: "484"
  serviceAccount:
    annotations:
      eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/trino
  exchange:
    s3: {bucket: acme-spool, region: eu-west-1}
  ingress: {host: trino.example.com, className: nginx, tlsSecret: trino-tls}
  networkPolicy:
    clients:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress-nginx}}
    monitors:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  monitoring:
    labels: {release: prometheus}
    loginSecret: trino-scraper
  trino:
    tls: {secret: trino-tls, internal: true}
    authentication:
      - oauth2: {issuer: "https://login.example.com", clientSecret: trino-oauth, principalField: email}
      - passwordFile: {name: trino-users, key: password.db}
    accessControl:
      - rules:
          catalogs:
            - {user: ".*@example.com", catalog: sales, allow: read-only}
          system_information:
            - {user: prometheus, allow: [read]}
    resourceGroups:
      rootGroups:
        - {name: everyone, softMemoryLimit: 80%, hardConcurrencyLimit: 20, maxQueued: 200}
      selectors:
        - group: everyone
    results: {ttl: 2h}
    catalogs:
      - name: sales
        properties:
          connector.name: postgresql
          connection-url: jdbc:postgresql://postgres.example.com:5432/sales
          connection-user: trino
        secretProperties:
          connection-password: {name: sales-db, key: password}
