# Each spec is merged over examples/s3.yaml. `render` must refuse it, naming the field and saying the words.
# In the lab, the API server must refuse those marked `admission`, and the operator must stall on the rest.
- {admission: true, field: spec, says: exchange is required, spec: {exchange: null}}
- {admission: true, field: spec.version, says: is required, spec: {version: null}}
- {admission: true, field: spec.worker, says: workers, spec: {worker: {replicas: 3}}}
- {admission: true, field: spec.engine, says: Trino, spec: {engine: Spark}}
- {admission: true, field: spec.workers.replicas, says: at least 0, spec: {workers: {replicas: -1}}}
- {admission: true, field: spec.workers.replicas, says: without quotes, spec: {workers: {replicas: "3"}}}
- {admission: true, field: spec.retry.policy, says: "Auto, Task, Query, None", spec: {retry: {policy: Always}}}
- {admission: true, field: spec.retry.attempts, says: at most 126, spec: {retry: {attempts: 500}}}
- {admission: true, field: spec.cleaner.minAge, says: a day is 24h, spec: {cleaner: {minAge: 1d}}}
- {admission: true, field: spec.exchange, says: exactly one, spec: {exchange: {volume: {size: 1Gi}}}}
- {admission: true, field: spec.exchange.volume, says: not both, spec: {exchange: {s3: null, volume: {size: 1Gi, claimName: a}}}}
- {admission: true, field: spec.exchange.s3, says: set region, spec: {exchange: {s3: {region: null}}}}
- {admission: true, field: spec.exchange.s3, says: use exchange.gcs, spec: {exchange: {s3: {endpoint: "https://storage.googleapis.com/"}}}}
- {admission: true, field: spec.exchange.s3.bucket, says: no scheme, spec: {exchange: {s3: {bucket: "s3://spool"}}}}
- {admission: true, field: spec.exchange.s3.endpoint, says: give a scheme, spec: {exchange: {s3: {endpoint: "minio:9000"}}}}
- {admission: true, field: spec.exchange.s3.prefix, says: only letters, spec: {exchange: {s3: {prefix: "a,s3://other"}}}}
- {admission: true, field: spec.workers.autoscaling, says: lower it, spec: {workers: {autoscaling: {minReplicas: 3, maxReplicas: 2}}}}
- {admission: true, field: "spec.workerGroups[1]", says: twice, spec: {workerGroups: [{name: a, replicas: 1}, {name: a, replicas: 1}]}}
- {field: spec.version, says: from 434 on, spec: {version: latest}}
- {field: spec.exchange.s3.prefix, says: without . and .., spec: {exchange: {s3: {prefix: a/../b}}}}
- {field: spec.properties.node.environment, says: metadata.uid, spec: {properties: {node.environment: production}}}
- {field: spec.properties.query, says: with dots, spec: {properties: {query: {max-memory: 1GB}}}}
- {field: spec.properties.a=b, says: no = or space, spec: {properties: {a=b: c}}}
- {field: spec.workers.properties.retry-policy, says: spec.retry.policy, spec: {workers: {properties: {retry-policy: NONE}}}}
- {field: spec.exchange.properties.exchange.base-directories, says: spec.exchange, spec: {exchange: {properties: {exchange.base-directories: /}}}}
- {field: spec.coordinator.jvmOptions, says: metadata.uid, spec: {coordinator: {jvmOptions: [-Dnode.environment=x]}}}
- {field: "spec.workers.jvmOptions[0]", says: one flag an item, spec: {workers: {jvmOptions: [-Xmx1G -Xms1G]}}}
- {field: spec.workers.jvmOptions, says: under the process's 4096M, spec: {workers: {jvmOptions: [-Xmx8G]}}}
- {field: spec.workers.resources.limits.memory, says: as in 4Gi, spec: {workers: {resources: {limits: {memory: 8GB}}}}}
- {field: spec.workers.resources, says: check its unit, spec: {workers: {resources: {limits: {memory: 4096m}}}}}
- {field: spec.podTemplate.spec.nodeselector, says: not a field, spec: {podTemplate: {spec: {nodeselector: {a: b}}}}}
- {field: "spec.podTemplate.spec.containers[0]", says: name it trino, spec: {podTemplate: {spec: {containers: [{name: main}]}}}}
- {field: spec.retry.maxDelay, says: raise it, spec: {retry: {initialDelay: 1m, maxDelay: 1s}}}
- {field: spec.cleaner.schedule, says: five fields, spec: {cleaner: {schedule: hourly}}}
- {field: spec.cleaner.timeZone, says: IANA, spec: {cleaner: {timeZone: Paris}}}
- {field: "spec.trino.catalogs[0].properties", says: connector.name, spec: {trino: {catalogs: [{name: a, properties: {}}]}}}
- field: spec.exchange.hadoop.paths[1]
  says: one HDFS or one Ozone
  spec: {exchange: {s3: null, hadoop: {configMap: c, paths: ["hdfs://nn/a", "ofs://om/v/b"]}}}
- field: spec.exchange.hadoop.paths
  says: 470 or later
  spec: {version: 434, exchange: {s3: null, hadoop: {configMap: c, paths: ["ofs://om/v/b"], ozone: {httpfs: "http://h"}}}}
- {field: spec.coordinator.resources, says: to 64Ti, spec: {coordinator: {resources: {limits: {memory: 10Ei}}}}}
- {field: spec.workers.jvmOptions, says: set -Xmx too, spec: {workers: {jvmOptions: [-Xms4G]}}}
- {field: spec.properties.query.max-memory-per-node, says: heap of 3200MB, spec: {properties: {query.max-memory-per-node: 10GB}}}
- {field: spec.workers.resources.limits.mem, says: not a resource, spec: {workers: {resources: {limits: {mem: 8Gi}}}}}
- {admission: true, field: spec.workers.drainTimeout, says: a number and a unit, spec: {workers: {drainTimeout: 600}}}
- {admission: true, field: spec.exchange.s3, says: directory bucket, spec: {exchange: {s3: {bucket: a--use1-az4--x-s3}}}}
- {field: spec.properties.exchange.s3.region, says: spec.exchange.properties, spec: {properties: {exchange.s3.region: a}}}
- {field: spec.properties.web-ui.enabled, says: spec.coordinator.properties, spec: {properties: {web-ui.enabled: false}}}
- {field: spec.properties.query.max-age, says: use query.min-expire-age, spec: {properties: {query.max-age: 1h}}}
- field: spec.workers.properties.http-server.authentication.jwt.required-issuer
  says: spec.coordinator.properties
  spec: {workers: {properties: {http-server.authentication.jwt.required-issuer: a}}}
- field: spec.coordinator.properties.http-server.authentication.type
  says: let anyone in
  spec: {coordinator: {properties: {http-server.authentication.type: OAUTH2}}}
- {admission: true, field: spec.trino, says: needs TLS, spec: {trino: {authentication: [{oauth2: {issuer: "https://a", clientSecret: a}}]}}}
- admission: true
  field: "spec.trino.authentication[0].ldap"
  says: allowInsecure
  spec: {trino: {tls: {secret: a}, authentication: [{ldap: {url: "ldap://a", userBindPattern: a}}]}}
- {admission: true, field: "spec.trino.files[0].name", says: relative path, spec: {trino: {files: [{name: ../a, content: a}]}}}
- {field: "spec.trino.files[0].name", says: clashes with jvm.config, spec: {trino: {files: [{name: jvm.config, content: a}]}}}
- {field: spec.trino.results, says: 466 or later, spec: {version: 434, trino: {results: {}}}}
- {field: "spec.networkPolicy.clients[0].pods", says: podSelector, spec: {networkPolicy: {clients: [{pods: {}}]}}}
- {admission: true, field: spec, says: "engine: Druid", spec: {druid: {deepStorage: {volume: {size: 1Gi}}}}}
- {admission: true, field: spec, says: druid.deepStorage is required, spec: {engine: Druid}}
- {field: spec.serviceAccount.annotations, says: never changed, spec: {serviceAccount: {name: a, annotations: {b: c}}}}
- {field: "spec.trino.accessControl[0]", says: exactly one, spec: {trino: {accessControl: [{rules: {}, opa: {url: "http://a"}}]}}}
- field: spec.properties.access-control.config-files
  says: switch spec.trino.accessControl off
  spec: {properties: {access-control.config-files: /a}, trino: {accessControl: [{rules: {}}]}}
- field: "spec.trino.files[0].name"
  says: clashes with access-control.properties
  spec: {trino: {accessControl: [{rules: {}}], files: [{name: access-control.properties, content: a}]}}
- {field: spec.coordinator.jvmOptions, says: to properties, spec: {coordinator: {jvmOptions: [-Dhttp-server.process-forwarded=false]}}}
- {admission: true, field: spec.service, says: set type, spec: {service: {loadBalancerSourceRanges: [10.0.0.0/8]}}}
- {field: spec.ingress, says: allowAnonymous, spec: {ingress: {host: sql.plum.test}}}
- {field: spec.service.type, says: allowAnonymous, spec: {service: {type: NodePort}}}
- field: spec.ingress
  says: allowAnonymous
  spec: {ingress: {host: a.test}, coordinator: {properties: {http-server.authentication.type: "JWT,insecure"}}}
- field: spec.ingress
  says: allowAnonymous
  spec: {ingress: {host: a.test}, coordinator: {properties: {http-server.authentication.type: JWT, http-server.authentication.allow-insecure-over-http: true}}}
- {field: "spec.networkPolicy.clients[0]", says: podSelector, spec: {networkPolicy: {clients: [{}]}}}
- {field: "spec.podTemplate.metadata.labels.a b", says: DOMAIN/NAME, spec: {podTemplate: {metadata: {labels: {a b: c}}}}}
- {field: spec.properties.query.max-memory-per-node, says: heap of 3200MB, spec: {properties: {query.max-memory-per-node: 9.5GB}}}
- {field: spec.properties.query.max-memory-per-node, says: heap of 3200MB, spec: {properties: {query.max-memory-per-node: 95%}}}
- {field: spec.properties.query.max-memory-per-node, says: from Trino 476, spec: {version: 434, properties: {query.max-memory-per-node: 5%}}}
- {field: spec.properties.query.max-memory, says: as in 3072MB, spec: {properties: {query.max-memory: 3Gi}}}
- {field: spec.properties.sink.max-buffer-size, says: not a size, spec: {properties: {sink.max-buffer-size: lots}}}
- {field: spec.properties.query.max-run-time, says: as in 90m, spec: {properties: {query.max-run-time: 1h30m}}}
- {field: spec.workers.jvmOptions, says: not a time, spec: {workers: {jvmOptions: [-Dexchange.http-client.idle-timeout=5]}}}
- {field: spec.properties.mongodb.connection-url, says: a catalog, spec: {properties: {mongodb.connection-url: a}}}
- {field: spec.properties.-Xmx3G, says: jvmOptions, spec: {properties: {-Xmx3G: ""}}}
- {field: spec.exchange.properties.query.max-memory, says: spec.properties, spec: {exchange: {properties: {query.max-memory: 1GB}}}}
- {field: spec.exchange.properties.exchange.azure.block-size, says: not used, spec: {exchange: {properties: {exchange.azure.block-size: 4MB}}}}
- {field: spec.properties.management.user, says: spec.coordinator.properties, spec: {properties: {management.user: a}}}
- {field: spec.properties.spiller-spill-path, says: /data/trino, spec: {properties: {spiller-spill-path: /etc/trino/spill}}}
- field: spec.workers.podTemplate.spec.containers.lifecycle.preStop
  says: replace the drain
  spec: {workers: {podTemplate: {spec: {containers: [{name: trino, lifecycle: {preStop: {httpGet: {port: 80}}}}]}}}}
# These are merged over examples/druid.yaml.
- {example: druid, admission: true, field: spec, says: Task or None, spec: {retry: {policy: Query}}}
- {example: druid, admission: true, field: spec, says: needs Trino's gateway, spec: {retry: {policy: auto}}}
- {example: druid, admission: true, field: spec, says: remove retry.attempts, spec: {retry: {attempts: 5}}}
- {example: druid, admission: true, field: spec, says: exchange.hadoop, spec: {exchange: {s3: null, hadoop: {configMap: a, paths: [/a]}}}}
- {example: druid, field: spec.druid.deepStorage.s3.region, says: one client, spec: {druid: {deepStorage: {s3: {region: us-east-2}}}}}
- {example: druid, field: spec.workers.resources, says: from 1536Mi, spec: {workers: {resources: {limits: {memory: 1Gi}}}}}
- {example: druid, field: spec.workers.resources, says: at least 5Gi, spec: {workers: {resources: {limits: {ephemeral-storage: 2Gi}}}}}
- {example: druid, field: spec.workers.properties.druid.worker.capacity, says: from 1 to 3, spec: {workers: {properties: {druid.worker.capacity: 8}}}}
- example: druid
  field: spec.properties.druid.msq.intermediate.storage.cleaner.enabled
  says: spec.cleaner
  spec: {properties: {druid.msq.intermediate.storage.cleaner.enabled: true}}
- {example: druid, field: spec.druid.context.faultTolerance, says: spec.retry.policy, spec: {druid: {context: {faultTolerance: false}}}}
- {example: druid, field: spec.properties.druid.indexer.fork.property.druid.s3.secretKey, says: credentialsSecret, spec: {properties: {druid.indexer.fork.property.druid.s3.secretKey: a}}}
- {example: druid, field: spec.exchange.gcs, says: 29 or later, spec: {version: 28, exchange: {s3: null, gcs: {bucket: one}}}}
- example: druid
  admission: true
  field: spec.druid.metadataStore
  says: move the password
  spec: {druid: {metadataStore: {url: "jdbc:postgresql://a/b?password=c", credentialsSecret: a}}}
