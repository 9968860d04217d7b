# Values for Trino's official chart, with something of every kind.
image: {tag: 476, pullPolicy: Always}
server:
  workers: 5
  node: {environment: production}
  log: {trino: {level: DEBUG}}
  config:
    authenticationType: PASSWORD,JWT
    query: {maxMemory: 100GB}
  exchangeManager: {name: filesystem, baseDir: ["s3://acme-spool/trino"]}
  coordinatorExtraConfig: |
    http-server.authentication.jwt.key-file=https://login.example.com/keys
  keda: {enabled: true, maxReplicaCount: 9}
additionalConfigProperties:
  - retry-policy=TASK
  - http-server.process-forwarded=true
  - internal-communication.shared-secret=hunter2-shared
  - web-ui.shared-secret=hunter2-ui
  - query.low-memory-killer.delay=0s
additionalExchangeManagerProperties:
  - exchange.s3.region=eu-west-1
  - exchange.s3.aws-access-key=hunter2-id
  - exchange.s3.aws-secret-key=${ENV:S3_SECRET}
  - exchange.s3.max-error-retries=20
env:
  - {name: S3_SECRET, value: hunter2-key}
  - {name: TZ, value: UTC}
catalogs:
  tpcds: null
  sales: |
    connector.name=postgresql
    connection-url=jdbc:postgresql://{{ .Release.Name }}-db:5432/sales
    connection-password=hunter2\\db
auth:
  passwordAuth: "ada:hunter2-hash"
  groups: "admins:ada"
accessControl:
  type: configmap
  refreshPeriod: 60s
  rules:
    rules.json: '{"catalogs": [{"group": "admins", "allow": "all"}]}'
resourceGroups:
  type: configmap
  resourceGroupsConfig: '{"rootGroups": [{"name": "all"}], "selectors": [{"group": "all"}]}'
secretMounts: [{name: keytab, secretName: keytab, path: /keytab}]
serviceAccount: {create: true, annotations: {eks.amazonaws.com/role-arn: role}}
coordinator:
  jvm: {maxHeapSize: 16G}
  additionalConfigFiles:
    ldap.properties: "ldap.bind-password=hunter2-ldap"
  livenessProbe: {periodSeconds: 30}
worker:
  resources: {limits: {memory: 32Gi}}
  additionalJVMConfig: [-XX:+UseZGC]
  nodeSelector: {pool: trino}
sidecarContainers:
  worker: [{name: agent, image: agent}]
ingress:
  enabled: true
  hosts: [{host: trino.example.com}, {host: old.example.com}]
jmx: {enabled: false, registryPort: 9080}
ourOwn: {key: 1}
