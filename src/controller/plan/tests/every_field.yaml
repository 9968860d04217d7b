# Between them, these specs set every field. The first also runs through a rollout, a sweep and the autoscaler.
- version: 484
  engine: Trino
  image: own/trino:1
  imagePullSecrets: [{name: pull}]
  properties: {a: b}
  podTemplate: &template {spec: {nodeSelector: {a: b}}}
  assignedUserIds: true
  stopped: false
  reconcilePaused: false
  coordinator: &role
    resources: &resources {requests: {cpu: 2}, limits: {memory: 8Gi}}
    properties: {c: d}
    jvmOptions: [-Da=b]
    podTemplate: {spec: {priorityClassName: high}}
  workers:
    <<: *role
    drainTimeout: 1m
    autoscaling: {minReplicas: 1, maxReplicas: 8, workersPerQuery: 2, scaleDownAfter: 1m}
  workerGroups:
    - {name: spot, replicas: 1, drainTimeout: 2m, resources: {requests: {cpu: 3}, limits: {memory: 9Gi}}, properties: {e: f}, jvmOptions: [-Dc=d], podTemplate: {spec: {hostname: a}}}
  retry: {policy: Task, attempts: 3, initialDelay: 1s, maxDelay: 1h, delayFactor: 3, workerLostAfter: 5s}
  cleaner: {schedule: "0 11 * * *", timeZone: Europe/Paris, suspend: false, minAge: 1m, dryRun: false, resources: *resources}
  rollout: {maxWait: 5m, strategy: SideBySide}
  gateway: {enabled: true, replicas: 3, resources: {requests: {cpu: 1}, limits: {cpu: 2}}, podTemplate: {metadata: {labels: {a: b}}}}
  suspendWhenIdleFor: 1h
  serviceAccount: {name: own}
  service: {type: LoadBalancer, annotations: {a: b}, loadBalancerSourceRanges: [10.0.0.0/8], nodePort: 30080}
  allowAnonymous: true
  ingress: {host: a.example.com, className: nginx, tlsSecret: tls, annotations: {a: b}}
  networkPolicy: {clients: [{ipBlock: {cidr: 10.0.0.0/8}}], monitors: [{podSelector: {}}]}
  exchange:
    s3: {bucket: one, additionalBuckets: [two], prefix: a, region: r, endpoint: "http://s3", pathStyle: false, create: true, credentialsSecret: keys}
    encryption: false
    compression: false
    properties: {a: b}
    deletionPolicy: Delete
- version: 484
  workers: {replicas: 3}
  gateway: {enabled: false}
  serviceAccount: {annotations: {a: b}}
  ingress: {host: a.example.com, gateway: {name: public, namespace: edge, sectionName: https, port: 443}}
  monitoring: {labels: {a: b}, interval: 1m, loginSecret: scraper}
  exchange: {s3: {bucket: one, region: r, caBundle: &ca {configMap: ca, key: a}}}
  trino:
    catalogs: [{name: a, properties: {connector.name: hive}, secretProperties: {b: &key {name: a, key: b}}}]
    catalogManagement: Dynamic
    catalogClaim: &claim {size: 2Gi, storageClassName: fast}
    tls: {secret: tls, endedAtProxy: false, internal: true}
    authentication:
      - passwordFile: *key
      - ldap: {url: "ldaps://a", allowInsecure: true, caBundle: *ca, userBindPattern: a, properties: {a: b}}
      - ldap: {url: "ldaps://a", caBundle: {secret: ca}, bindSecret: a, userBaseDn: a, userFilter: a}
      - oauth2: {issuer: "https://a", clientSecret: a, scopes: [a], principalField: a}
      - jwt: {keysUrl: "https://a", issuer: a, audience: a, principalField: a}
    accessControl:
      - rules: {catalogs: []}
      - rulesConfigMap: *key
      - opa: {url: "http://a", properties: {a: b}}
      - properties: {access-control.name: read-only}
    resourceGroups: {rootGroups: []}
    eventListeners: [{name: a, properties: {event-listener.name: http}, secretProperties: {b: *key}}]
    plugins: [{name: a, image: a, path: /a}]
    files: [{name: a, content: a, pods: Workers}, {name: b, secret: *key, reload: true}, {name: c, configMap: *key}]
    results: {ttl: 1h, proxy: true, properties: {a: b}}
- version: 484
  exchange: {s3: {bucket: one, region: r, caBundle: {secret: ca}}}
  trino: {tls: {endedAtProxy: true}, authentication: [{jwt: {keySecret: *key}}]}
- {version: 484, exchange: {gcs: {bucket: one, prefix: a, project: a, location: a, endpoint: "http://a", create: true, credentialsSecret: a, serviceAccountKey: a}}}
- {version: 484, exchange: {azure: &azure {account: a, container: one, prefix: a, create: true, credentialsSecret: a}}}
- {version: 484, exchange: {volume: &volume {size: 1Gi, storageClassName: a, accessMode: ReadWriteOnce}}}
- {version: 484, exchange: {volume: {claimName: a}}, trino: {tls: {endedAtProxy: true}}}
- {version: 484, exchange: {hadoop: {configMap: a, paths: ["hdfs://a/b"], permissions: "0700", user: a}}}
- {version: 484, exchange: {hadoop: {configMap: a, paths: ["ofs://a/b/c/d"], ozone: {httpfs: "http://a", clientImage: a, clientDirectory: /a}}}}
- &druid
  engine: Druid
  version: 37
  retry: {policy: None}
  exchange: {volume: {size: 1Gi}}
  druid:
    deepStorage: {s3: {bucket: one, prefix: a, region: r, endpoint: "http://s3", pathStyle: false, caBundle: *ca, create: true, credentialsSecret: a}}
    metadataStore: {standIn: &standIn {image: a, resources: *resources, claim: *claim}}
    zookeeper: {standIn: *standIn}
    durableShuffleStorage: true
    results: {ttl: 1h}
    extensions: [a]
    context: {a: b}
    controller: &replicated {<<: *role, replicas: 2}
    broker: *replicated
    historical: *replicated
    router: *replicated
- <<: *druid
  druid:
    deepStorage: {s3: {bucket: one, region: r, caBundle: {secret: ca}}}
    metadataStore: {url: "jdbc:postgresql://a/b", credentialsSecret: a}
    zookeeper: {hosts: ["a:1"]}
- {<<: *druid, druid: {deepStorage: {gcs: {bucket: one, prefix: a, project: a, location: a, create: true, credentialsSecret: a, serviceAccountKey: a}}}}
- {<<: *druid, druid: {deepStorage: {azure: *azure}}}
- {<<: *druid, druid: {deepStorage: {volume: *volume}}}
- {<<: *druid, druid: {deepStorage: {volume: {claimName: a}}}}
