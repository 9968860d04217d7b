apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queryclusters.querycluster.dev
spec:
  group: querycluster.dev
  names:
    kind: QueryCluster
    plural: queryclusters
    shortNames:
    - qc
    singular: querycluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.engine
      name: Engine
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.workers
      name: Workers
      type: string
    - jsonPath: .status.queries
      name: Queries
      type: integer
    - jsonPath: .status.conditions[?(@.type=="SpoolClean")].reason
      name: Spool
      type: string
    - jsonPath: .status.cleaner.lastSweep.time
      name: Last sweep
      type: date
    - jsonPath: .status.endpoint
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A fault-tolerant query cluster, with its spool storage and its cleaner.
        properties:
          spec:
            description: What the cluster should be.
            properties:
              allowAnonymous:
                description: >-
                  Accepts that anyone who reaches the cluster can use it. Without this or a
                  login, no ingress, LoadBalancer or NodePort is made.
                type: boolean
              assignedUserIds:
                description: >-
                  Sets no user or group id on any pod, for a platform that assigns them, as
                  OpenShift does.
                type: boolean
              cleaner:
                description: Removes what dead queries left in the spool.
                properties:
                  dryRun:
                    description: Reports what a sweep would delete, and deletes nothing.
                    type: boolean
                  minAge:
                    description: "Files younger than this stay, even if their query is dead. Default: 5m."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  resources:
                    description: "The size of the Jobs' pods. Default: requests of 100m CPU and 64Mi, and limits of 1 CPU and 256Mi."
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: The most that the container may use.
                        maxProperties: 16
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is sure to get, such as cpu and memory.
                        maxProperties: 16
                        type: object
                    type: object
                  schedule:
                    description: "When to sweep, as in a CronJob: five fields, or a macro such as @daily. Default: @hourly."
                    maxLength: 256
                    type: string
                  suspend:
                    description: Starts no sweep but those asked for, and the one on deletion.
                    type: boolean
                  timeZone:
                    description: "The IANA time zone of the schedule, such as Europe/Paris. Default: UTC."
                    maxLength: 64
                    type: string
                type: object
              coordinator:
                description: The coordinator. There is always one.
                properties:
                  jvmOptions:
                    description: JVM flags, one an item. Each replaces a generated flag of the same name.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 100
                    type: array
                  podTemplate:
                    description: Laid over these pods. The engine's container is named trino or druid.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  properties:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Entries of config.properties, or of runtime.properties, for these pods.
                    maxProperties: 500
                    type: object
                  resources:
                    description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: The most that the container may use.
                        maxProperties: 16
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is sure to get, such as cpu and memory.
                        maxProperties: 16
                        type: object
                    type: object
                type: object
              druid:
                description: Settings that only Druid has. Required for it.
                properties:
                  broker:
                    description: The Brokers.
                    properties:
                      jvmOptions:
                        description: JVM flags, one an item. Each replaces a generated flag of the same name.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 100
                        type: array
                      podTemplate:
                        description: Laid over these pods. The engine's container is named trino or druid.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      properties:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Entries of config.properties, or of runtime.properties, for these pods.
                        maxProperties: 500
                        type: object
                      replicas:
                        description: "How many pods to run. Default: 1."
                        format: int32
                        maximum: 1000.0
                        minimum: 1.0
                        type: integer
                      resources:
                        description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                        properties:
                          limits:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: The most that the container may use.
                            maxProperties: 16
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: What the container is sure to get, such as cpu and memory.
                            maxProperties: 16
                            type: object
                        type: object
                    type: object
                  context:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Defaults for the context of every query.
                    maxProperties: 100
                    type: object
                  controller:
                    description: >-
                      The MiddleManager for controller tasks, which are never retried. Its slots are
                      the queries that can run at once.
                    properties:
                      jvmOptions:
                        description: JVM flags, one an item. Each replaces a generated flag of the same name.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 100
                        type: array
                      podTemplate:
                        description: Laid over these pods. The engine's container is named trino or druid.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      properties:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Entries of config.properties, or of runtime.properties, for these pods.
                        maxProperties: 500
                        type: object
                      replicas:
                        description: "How many pods to run. Default: 1."
                        format: int32
                        maximum: 1000.0
                        minimum: 1.0
                        type: integer
                      resources:
                        description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                        properties:
                          limits:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: The most that the container may use.
                            maxProperties: 16
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: What the container is sure to get, such as cpu and memory.
                            maxProperties: 16
                            type: object
                        type: object
                    type: object
                  deepStorage:
                    description: Where segments and task logs live. Nothing here is ever deleted.
                    properties:
                      azure:
                        description: Azure Blob Storage.
                        properties:
                          account:
                            description: The storage account's name.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits, dashes, dots and underscores
                              rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                          container:
                            description: The container's name.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                              rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                          create:
                            description: "Creates the container if it is absent. Default: true."
                            type: boolean
                          credentialsSecret:
                            description: "A Secret with the key AZURE_STORAGE_CONNECTION_STRING. Default, but for Trino before 471: the pod's own identity."
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                          prefix:
                            description: "The folder to use. A spool is under PREFIX/UID/. Default: the top of the container."
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits and the characters - . _ = /
                              rule: self.matches('^([-._=/a-zA-Z0-9]*)$')
                        required:
                        - account
                        - container
                        type: object
                      gcs:
                        description: Google Cloud Storage.
                        properties:
                          bucket:
                            description: The bucket's name.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                              rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                          create:
                            description: "Creates the bucket if it is absent. Default: true."
                            type: boolean
                          credentialsSecret:
                            description: >-
                              A Secret. For Trino, which writes with an HMAC key, it is required, with
                              GCS_ACCESS_ID and GCS_SECRET.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                          endpoint:
                            description: "The service's URL. Default: Google's."
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: give a scheme, a host and perhaps a port, such as https://store.example.com:9000
                              rule: self.matches('^(https?://[^/@?#$ ]+/*)$')
                          location:
                            description: "Where to create the bucket, such as europe-west1. Default: US."
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits, dashes, dots and underscores
                              rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                          prefix:
                            description: "The folder to use. A spool is under PREFIX/UID/. Default: the top of the bucket."
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits and the characters - . _ = /
                              rule: self.matches('^([-._=/a-zA-Z0-9]*)$')
                          project:
                            description: The project to create the bucket in. Needed only if it is absent.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits, dashes, dots and underscores
                              rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                          serviceAccountKey:
                            description: "The key in that Secret of a service account's JSON key. Default: the pod's own identity."
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
                              rule: self.matches('^([-._a-zA-Z0-9]+)$')
                        required:
                        - bucket
                        type: object
                        x-kubernetes-validations:
                        - message: set credentialsSecret, of which serviceAccountKey is a key
                          rule: "!has(self.serviceAccountKey) || has(self.credentialsSecret)"
                      s3:
                        description: Amazon S3, or a store with its API.
                        properties:
                          additionalBuckets:
                            description: >-
                              More buckets to spread requests over, with the same prefix, endpoint and
                              credentials.
                            items:
                              maxLength: 63
                              type: string
                              x-kubernetes-validations:
                              - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                                rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                            maxItems: 15
                            type: array
                          bucket:
                            description: The bucket's name.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                              rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                          caBundle:
                            description: Certificates to trust beside the public ones.
                            properties:
                              configMap:
                                description: A ConfigMap that holds the certificates, as PEM.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                  rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                              key:
                                description: "Their key in that object. Default: ca.crt."
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
                                  rule: self.matches('^([-._a-zA-Z0-9]+)$')
                              secret:
                                description: A Secret that holds the certificates, as PEM.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                  rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of configMap and secret
                              rule: has(self.configMap) != has(self.secret)
                          create:
                            description: "Creates the bucket if it is absent. Default: true."
                            type: boolean
                          credentialsSecret:
                            description: "A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Default: the pod's own identity."
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                          endpoint:
                            description: "The store's URL. Default: Amazon's https endpoint for the region."
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: give a scheme, a host and perhaps a port, such as https://store.example.com:9000
                              rule: self.matches('^(https?://[^/@?#$ ]+/*)$')
                          pathStyle:
                            description: "Puts the bucket in the URL's path and not in its host. Default: true if endpoint is set."
                            type: boolean
                          prefix:
                            description: "The folder to use. A spool is under PREFIX/UID/. Default: the top of the bucket."
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits and the characters - . _ = /
                              rule: self.matches('^([-._=/a-zA-Z0-9]*)$')
                          region:
                            description: "The bucket's region. Default with an endpoint: us-east-1."
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: use only letters, digits, dashes, dots and underscores
                              rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                        required:
                        - bucket
                        type: object
                        x-kubernetes-validations:
                        - message: bucket is a directory bucket, which is not supported; use a general purpose one
                          rule: "!self.bucket.endsWith('--x-s3')"
                        - message: set region for Amazon S3, or endpoint for another store
                          rule: has(self.region) || has(self.endpoint)
                        - message: >-
                            endpoint is Google Cloud Storage, where engines cannot delete through s3://;
                            use exchange.gcs instead
                          rule: "!has(self.endpoint) || !self.endpoint.lowerAscii().contains('storage.googleapis.com')"
                      volume:
                        description: A persistent volume that every pod mounts.
                        properties:
                          accessMode:
                            description: "ReadWriteOnce keeps all pods and Jobs on one node. Default: ReadWriteMany, or an existing claim's mode."
                            enum:
                            - ReadWriteMany
                            - READWRITEMANY
                            - readwritemany
                            - ReadWriteOnce
                            - READWRITEONCE
                            - readwriteonce
                            type: string
                          claimName:
                            description: An existing claim to use. It is never changed or deleted.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                          size:
                            description: >-
                              The size of the claim CLUSTER-spool or CLUSTER-deep-storage, such as 100Gi. It
                              can grow, but not shrink.
                            x-kubernetes-int-or-string: true
                          storageClassName:
                            description: "The class of that claim. Default: the default class."
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                        type: object
                        x-kubernetes-validations:
                        - message: set size to have a claim made, or claimName to use an existing one, but not both
                          rule: has(self.size) != has(self.claimName)
                        - message: "remove storageClassName: an existing claim has its class already"
                          rule: "!has(self.claimName) || !has(self.storageClassName)"
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of s3, gcs, azure and volume
                      rule: "[has(self.s3), has(self.gcs), has(self.azure), has(self.volume)].exists_one(given, given)"
                    - message: >-
                        the kind of store and its claim cannot change, or Druid would lose its
                        segments; migrate them to a new cluster
                      rule: "has(self.s3) == has(oldSelf.s3) && has(self.gcs) == has(oldSelf.gcs) && has(self.azure) == has(oldSelf.azure) && (has(self.volume) && has(self.volume.claimName) ? self.volume.claimName : '') == (has(oldSelf.volume) && has(oldSelf.volume.claimName) ? oldSelf.volume.claimName : '')"
                  durableShuffleStorage:
                    description: Shuffles through the exchange even with no retries. The Task policy always does.
                    type: boolean
                  extensions:
                    description: Extensions to load beside those of the stores.
                    items:
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: use only letters, digits, dashes, dots and underscores
                        rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                    maxItems: 64
                    type: array
                  historical:
                    description: The Historicals. Their segment cache is 90% of their ephemeral-storage.
                    properties:
                      jvmOptions:
                        description: JVM flags, one an item. Each replaces a generated flag of the same name.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 100
                        type: array
                      podTemplate:
                        description: Laid over these pods. The engine's container is named trino or druid.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      properties:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Entries of config.properties, or of runtime.properties, for these pods.
                        maxProperties: 500
                        type: object
                      replicas:
                        description: "How many pods to run. Default: 1."
                        format: int32
                        maximum: 1000.0
                        minimum: 1.0
                        type: integer
                      resources:
                        description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                        properties:
                          limits:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: The most that the container may use.
                            maxProperties: 16
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: What the container is sure to get, such as cpu and memory.
                            maxProperties: 16
                            type: object
                        type: object
                    type: object
                  metadataStore:
                    description: "PostgreSQL. Default: a single node, on the claim CLUSTER-metadata."
                    properties:
                      credentialsSecret:
                        description: A Secret with its username and password.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      standIn:
                        description: "The single node that runs if url is not set. Default image: postgres:17."
                        properties:
                          claim:
                            description: Its claim, which outlasts the cluster.
                            properties:
                              size:
                                description: "Its size. It can grow, but not shrink. Default: 1Gi, or 10Gi for a database."
                                x-kubernetes-int-or-string: true
                              storageClassName:
                                description: "Its class. Default: the default class."
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                  rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                            type: object
                          image:
                            description: An image that behaves as the official one does.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: must be an image reference, such as trinodb/trino:484
                              rule: self.matches('^([a-zA-Z0-9][-._:/@a-zA-Z0-9]*)$')
                          resources:
                            description: "The size of its pod. Default: 100m CPU and 512Mi."
                            properties:
                              limits:
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                description: The most that the container may use.
                                maxProperties: 16
                                type: object
                              requests:
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                description: What the container is sure to get, such as cpu and memory.
                                maxProperties: 16
                                type: object
                            type: object
                        type: object
                      url:
                        description: Your own database, as jdbc:postgresql://HOST:5432/DATABASE.
                        maxLength: 1024
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set url and credentialsSecret together
                      rule: has(self.url) == has(self.credentialsSecret)
                    - message: write url as jdbc:postgresql://HOST:5432/DATABASE
                      rule: "!has(self.url) || self.url.startsWith('jdbc:postgresql://')"
                    - message: move the password in url to credentialsSecret; Druid shows url to every client
                      rule: "!has(self.url) || !self.url.contains('password=')"
                    - message: "remove standIn: with url, none is run"
                      rule: "!has(self.url) || !has(self.standIn)"
                  results:
                    description: Sends the results of SELECT tasks to the exchange.
                    properties:
                      ttl:
                        description: "How long results stay after their query has finished. Default: 24h."
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    type: object
                  router:
                    description: "The Routers, behind the cluster's Service. Default size: 250m CPU and 1Gi."
                    properties:
                      jvmOptions:
                        description: JVM flags, one an item. Each replaces a generated flag of the same name.
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 100
                        type: array
                      podTemplate:
                        description: Laid over these pods. The engine's container is named trino or druid.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      properties:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Entries of config.properties, or of runtime.properties, for these pods.
                        maxProperties: 500
                        type: object
                      replicas:
                        description: "How many pods to run. Default: 1."
                        format: int32
                        maximum: 1000.0
                        minimum: 1.0
                        type: integer
                      resources:
                        description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                        properties:
                          limits:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: The most that the container may use.
                            maxProperties: 16
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: What the container is sure to get, such as cpu and memory.
                            maxProperties: 16
                            type: object
                        type: object
                    type: object
                  zookeeper:
                    description: "ZooKeeper. Default: a single node, on the claim CLUSTER-zookeeper."
                    properties:
                      hosts:
                        description: >-
                          Your own ensemble, each as HOST:PORT. The cluster uses the path
                          /druid/NAMESPACE/NAME.
                        items:
                          maxLength: 260
                          type: string
                          x-kubernetes-validations:
                          - message: give one host and its port, such as zookeeper-0.example.com:2181
                            rule: self.matches('^([-.a-zA-Z0-9]+(:[0-9]+)?)$')
                        maxItems: 16
                        minItems: 1
                        type: array
                      standIn:
                        description: "The single node that runs if hosts is not set. Default image: zookeeper:3.9."
                        properties:
                          claim:
                            description: Its claim, which outlasts the cluster.
                            properties:
                              size:
                                description: "Its size. It can grow, but not shrink. Default: 1Gi, or 10Gi for a database."
                                x-kubernetes-int-or-string: true
                              storageClassName:
                                description: "Its class. Default: the default class."
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                  rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                            type: object
                          image:
                            description: An image that behaves as the official one does.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: must be an image reference, such as trinodb/trino:484
                              rule: self.matches('^([a-zA-Z0-9][-._:/@a-zA-Z0-9]*)$')
                          resources:
                            description: "The size of its pod. Default: 100m CPU and 512Mi."
                            properties:
                              limits:
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                description: The most that the container may use.
                                maxProperties: 16
                                type: object
                              requests:
                                additionalProperties:
                                  x-kubernetes-preserve-unknown-fields: true
                                description: What the container is sure to get, such as cpu and memory.
                                maxProperties: 16
                                type: object
                            type: object
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: "remove standIn: with hosts, none is run"
                      rule: "!has(self.hosts) || !has(self.standIn)"
                required:
                - deepStorage
                type: object
              engine:
                description: "Trino or Druid. It cannot change. Default: Trino."
                enum:
                - Trino
                - TRINO
                - trino
                - Druid
                - DRUID
                - druid
                type: string
              exchange:
                description: Where queries spool. Required unless the retry policy is None.
                properties:
                  azure:
                    description: Azure Blob Storage, without a hierarchical namespace.
                    properties:
                      account:
                        description: The storage account's name.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits, dashes, dots and underscores
                          rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                      container:
                        description: The container's name.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                          rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                      create:
                        description: "Creates the container if it is absent. Default: true."
                        type: boolean
                      credentialsSecret:
                        description: "A Secret with the key AZURE_STORAGE_CONNECTION_STRING. Default, but for Trino before 471: the pod's own identity."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      prefix:
                        description: "The folder to use. A spool is under PREFIX/UID/. Default: the top of the container."
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits and the characters - . _ = /
                          rule: self.matches('^([-._=/a-zA-Z0-9]*)$')
                    required:
                    - account
                    - container
                    type: object
                  compression:
                    description: "Compresses exchanged data with LZ4. Default: true under the Task policy, else false."
                    type: boolean
                  deletionPolicy:
                    description: "Delete also removes a bucket or claim that this cluster created, once it is out of use and empty. Default: Retain."
                    enum:
                    - Retain
                    - RETAIN
                    - retain
                    - Delete
                    - DELETE
                    - delete
                    type: string
                  encryption:
                    description: "Encrypts spooled data with a key that lasts for one query. Default: true."
                    type: boolean
                  gcs:
                    description: Google Cloud Storage.
                    properties:
                      bucket:
                        description: The bucket's name.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                          rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                      create:
                        description: "Creates the bucket if it is absent. Default: true."
                        type: boolean
                      credentialsSecret:
                        description: >-
                          A Secret. For Trino, which writes with an HMAC key, it is required, with
                          GCS_ACCESS_ID and GCS_SECRET.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      endpoint:
                        description: "The service's URL. Default: Google's."
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: give a scheme, a host and perhaps a port, such as https://store.example.com:9000
                          rule: self.matches('^(https?://[^/@?#$ ]+/*)$')
                      location:
                        description: "Where to create the bucket, such as europe-west1. Default: US."
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits, dashes, dots and underscores
                          rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                      prefix:
                        description: "The folder to use. A spool is under PREFIX/UID/. Default: the top of the bucket."
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits and the characters - . _ = /
                          rule: self.matches('^([-._=/a-zA-Z0-9]*)$')
                      project:
                        description: The project to create the bucket in. Needed only if it is absent.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits, dashes, dots and underscores
                          rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                      serviceAccountKey:
                        description: "The key in that Secret of a service account's JSON key. Default: the pod's own identity."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
                          rule: self.matches('^([-._a-zA-Z0-9]+)$')
                    required:
                    - bucket
                    type: object
                    x-kubernetes-validations:
                    - message: set credentialsSecret, of which serviceAccountKey is a key
                      rule: "!has(self.serviceAccountKey) || has(self.credentialsSecret)"
                  hadoop:
                    description: HDFS or Apache Ozone.
                    properties:
                      configMap:
                        description: A ConfigMap with core-site.xml, and perhaps hdfs-site.xml and ozone-site.xml.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      ozone:
                        description: What Ozone needs beyond that.
                        properties:
                          clientDirectory:
                            description: "Where ozone-filesystem-hadoop3-VERSION.jar and hadoop-common-VERSION.jar are in that image. Default: /opt/hadoop/share/ozone/lib."
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: give an absolute path of letters, digits and the characters - . _ /
                              rule: self.matches('^(/[-._/a-zA-Z0-9]*)$')
                          clientImage:
                            description: >-
                              An image with sh, cp and Ozone's client jars, such as apache/ozone. Omit it if
                              the engine's image has the jars.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: must be an image reference, such as trinodb/trino:484
                              rule: self.matches('^([a-zA-Z0-9][-._:/@a-zA-Z0-9]*)$')
                          httpfs:
                            description: The URL of Ozone's HttpFS gateway, through which the Jobs reach it.
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: give a scheme, a host and perhaps a port, such as https://store.example.com:9000
                              rule: self.matches('^(https?://[^/@?#$ ]+/*)$')
                        required:
                        - httpfs
                        type: object
                      paths:
                        description: >-
                          The cluster spools under PATH/UID/ in each. A path with no scheme is on
                          fs.defaultFS.
                        items:
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: >-
                              give an absolute path, or an hdfs:// or ofs:// URL, of letters, digits and the
                              characters - . _ = /
                            rule: self.matches('^(((hdfs|ofs)://[-._:a-zA-Z0-9]*)?/[-._=/a-zA-Z0-9]*)$')
                        maxItems: 16
                        minItems: 1
                        type: array
                      permissions:
                        description: "The mode of the directories that are created on HDFS. Default: \"0750\"."
                        maxLength: 4
                        type: string
                        x-kubernetes-validations:
                        - message: give octal digits in quotes, such as "0750"
                          rule: self.matches('^([01]?[0-7]{3})$')
                      user:
                        description: "The Hadoop user that the engine and the Jobs act as. Default: trino."
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits, dashes, dots and underscores
                          rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                    required:
                    - configMap
                    - paths
                    type: object
                  properties:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Entries of exchange-manager.properties, or of Druid's runtime.properties.
                    maxProperties: 100
                    type: object
                  s3:
                    description: Amazon S3, or a store with its API.
                    properties:
                      additionalBuckets:
                        description: >-
                          More buckets to spread requests over, with the same prefix, endpoint and
                          credentials.
                        items:
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                            rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                        maxItems: 15
                        type: array
                      bucket:
                        description: The bucket's name.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: "give the bare name, with no scheme or slash: 3 to 63 lower-case letters, digits, dashes and dots; folders go in prefix"
                          rule: self.matches('^([a-z0-9][-._a-z0-9]+[a-z0-9])$')
                      caBundle:
                        description: Certificates to trust beside the public ones.
                        properties:
                          configMap:
                            description: A ConfigMap that holds the certificates, as PEM.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                          key:
                            description: "Their key in that object. Default: ca.crt."
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
                              rule: self.matches('^([-._a-zA-Z0-9]+)$')
                          secret:
                            description: A Secret that holds the certificates, as PEM.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                              rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of configMap and secret
                          rule: has(self.configMap) != has(self.secret)
                      create:
                        description: "Creates the bucket if it is absent. Default: true."
                        type: boolean
                      credentialsSecret:
                        description: "A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Default: the pod's own identity."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      endpoint:
                        description: "The store's URL. Default: Amazon's https endpoint for the region."
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: give a scheme, a host and perhaps a port, such as https://store.example.com:9000
                          rule: self.matches('^(https?://[^/@?#$ ]+/*)$')
                      pathStyle:
                        description: "Puts the bucket in the URL's path and not in its host. Default: true if endpoint is set."
                        type: boolean
                      prefix:
                        description: "The folder to use. A spool is under PREFIX/UID/. Default: the top of the bucket."
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits and the characters - . _ = /
                          rule: self.matches('^([-._=/a-zA-Z0-9]*)$')
                      region:
                        description: "The bucket's region. Default with an endpoint: us-east-1."
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: use only letters, digits, dashes, dots and underscores
                          rule: self.matches('^([a-zA-Z0-9_][-._a-zA-Z0-9]*)$')
                    required:
                    - bucket
                    type: object
                    x-kubernetes-validations:
                    - message: bucket is a directory bucket, which is not supported; use a general purpose one
                      rule: "!self.bucket.endsWith('--x-s3')"
                    - message: set region for Amazon S3, or endpoint for another store
                      rule: has(self.region) || has(self.endpoint)
                    - message: >-
                        endpoint is Google Cloud Storage, where engines cannot delete through s3://;
                        use exchange.gcs instead
                      rule: "!has(self.endpoint) || !self.endpoint.lowerAscii().contains('storage.googleapis.com')"
                  volume:
                    description: A persistent volume that every pod mounts.
                    properties:
                      accessMode:
                        description: "ReadWriteOnce keeps all pods and Jobs on one node. Default: ReadWriteMany, or an existing claim's mode."
                        enum:
                        - ReadWriteMany
                        - READWRITEMANY
                        - readwritemany
                        - ReadWriteOnce
                        - READWRITEONCE
                        - readwriteonce
                        type: string
                      claimName:
                        description: An existing claim to use. It is never changed or deleted.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      size:
                        description: >-
                          The size of the claim CLUSTER-spool or CLUSTER-deep-storage, such as 100Gi. It
                          can grow, but not shrink.
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: "The class of that claim. Default: the default class."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                    type: object
                    x-kubernetes-validations:
                    - message: set size to have a claim made, or claimName to use an existing one, but not both
                      rule: has(self.size) != has(self.claimName)
                    - message: "remove storageClassName: an existing claim has its class already"
                      rule: "!has(self.claimName) || !has(self.storageClassName)"
                type: object
                x-kubernetes-validations:
                - message: set exactly one of s3, gcs, azure, hadoop and volume
                  rule: "[has(self.s3), has(self.gcs), has(self.azure), has(self.hadoop), has(self.volume)].exists_one(given, given)"
              gateway:
                description: "Trino only: the proxy behind the Service, which carries clients across the loss or replacement of the coordinator."
                properties:
                  enabled:
                    description: "Without it, clients talk to the coordinator, and lose their queries with it. Default: true."
                    type: boolean
                  podTemplate:
                    description: Laid over these pods. Their container is named gateway.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: "How many pods to run. Default: 2."
                    format: int32
                    maximum: 100.0
                    minimum: 1.0
                    type: integer
                  resources:
                    description: "The size of each pod. Default: requests of 100m CPU and 64Mi, and limits of 1 CPU and 1Gi."
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: The most that the container may use.
                        maxProperties: 16
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is sure to get, such as cpu and memory.
                        maxProperties: 16
                        type: object
                    type: object
                type: object
              image:
                description: "An image with the layout of the engine's official one. Default: docker.io/trinodb/trino:VERSION or docker.io/apache/druid:VERSION."
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: must be an image reference, such as trinodb/trino:484
                  rule: self.matches('^([a-zA-Z0-9][-._:/@a-zA-Z0-9]*)$')
              imagePullSecrets:
                description: Secrets with which to pull the images of the engine's pods and of the Jobs.
                items:
                  description: An object in this namespace.
                  properties:
                    name:
                      description: Its name.
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                        rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
              ingress:
                description: An Ingress, or an HTTPRoute, before that Service.
                properties:
                  annotations:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: The annotations of the Ingress or the HTTPRoute.
                    maxProperties: 64
                    type: object
                  className:
                    description: "The Ingress's class. Default: the default class."
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                  gateway:
                    description: Makes an HTTPRoute on this Gateway, in place of an Ingress.
                    properties:
                      name:
                        description: The Gateway's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      namespace:
                        description: "Its namespace. The Gateway must allow routes from this one. Default: this one."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      port:
                        description: Only its listeners on this port.
                        format: int32
                        maximum: 65535.0
                        minimum: 1.0
                        type: integer
                      sectionName:
                        description: "One of its listeners. Default: all."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                    required:
                    - name
                    type: object
                  host:
                    description: The name that clients use, or a wildcard such as *.example.com.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  tlsSecret:
                    description: A kubernetes.io/tls Secret with which the Ingress ends TLS.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                required:
                - host
                type: object
                x-kubernetes-validations:
                - message: "remove className and tlsSecret: a Gateway has its own"
                  rule: "!has(self.gateway) || !(has(self.className) || has(self.tlsSecret))"
              monitoring:
                description: A ServiceMonitor for Trino's metrics, if that CRD exists.
                properties:
                  interval:
                    description: "The time between scrapes. Default: Prometheus's own."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  labels:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: The labels by which your Prometheus picks ServiceMonitors.
                    maxProperties: 64
                    type: object
                  loginSecret:
                    description: >-
                      A Secret with the username and password for a coordinator that has
                      authentication.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                type: object
              networkPolicy:
                description: Lets only clients, the cluster's own pods and the operator reach its pods.
                properties:
                  clients:
                    description: "Who may reach the port for clients, as peers of a NetworkPolicy. Default: the pods of this namespace."
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    minItems: 1
                    type: array
                  monitors:
                    description: Who else may reach every pod, such as Prometheus.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                type: object
              podTemplate:
                description: Laid over the pods of every role, and over those of the Jobs.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              properties:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  Entries of config.properties, or of Druid's runtime.properties, for every role.
                  They win over generated ones.
                maxProperties: 500
                type: object
              reconcilePaused:
                description: Leaves the children as they are, and starts no Job.
                type: boolean
              retry:
                description: What is retried, and how soon.
                properties:
                  attempts:
                    description: "How many times one task, or one query, is retried. Default: 30 for Task, 10 for Query."
                    format: int32
                    maximum: 126.0
                    minimum: 0.0
                    type: integer
                  delayFactor:
                    description: "Each pause is this many times the one before. Default: 2."
                    format: double
                    maximum: 100.0
                    minimum: 1.0
                    type: number
                  initialDelay:
                    description: "The pause before the first retry. Default: 50ms for Task, 5s for Query."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  maxDelay:
                    description: "The longest pause before a retry. Default: 6s for Task, 30s for Query, or initialDelay if that is longer."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  policy:
                    description: "Task retries the tasks that failed, Query the whole query, None nothing. Auto is Task, but Trino's gateway runs short reads without spooling. Default: Auto, and Task on Druid."
                    enum:
                    - Auto
                    - AUTO
                    - auto
                    - Task
                    - TASK
                    - task
                    - Query
                    - QUERY
                    - query
                    - None
                    - NONE
                    - none
                    type: string
                  workerLostAfter:
                    description: "How long requests to a worker may fail before its tasks are retried. At least 1s. Default: 1s for Task, 10s for Query, 30s on Druid."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              rollout:
                description: How changes that restart the coordinator are made.
                properties:
                  maxWait:
                    description: "How long a change waits for running queries, or for room to prove it in. Default: 1h."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  strategy:
                    description: "SideBySide starts new pods beside the old ones, to prove a change before it replaces anything. InPlace needs no spare room. Default: SideBySide."
                    enum:
                    - SideBySide
                    - InPlace
                    type: string
                type: object
              service:
                description: The Service for clients.
                properties:
                  annotations:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: The Service's annotations.
                    maxProperties: 64
                    type: object
                  loadBalancerSourceRanges:
                    description: "The networks that a load balancer lets in, such as 10.0.0.0/8. Default: all."
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  nodePort:
                    description: "The port that every node opens for HTTP, under NodePort or LoadBalancer. Default: a free one."
                    format: int32
                    maximum: 65535.0
                    minimum: 1.0
                    type: integer
                  type:
                    description: "ClusterIP, NodePort or LoadBalancer. Default: ClusterIP."
                    enum:
                    - ClusterIP
                    - CLUSTERIP
                    - clusterip
                    - NodePort
                    - NODEPORT
                    - nodeport
                    - LoadBalancer
                    - LOADBALANCER
                    - loadbalancer
                    type: string
                type: object
                x-kubernetes-validations:
                - message: >-
                    loadBalancerSourceRanges limits only a load balancer; set type to LoadBalancer,
                    or use networkPolicy
                  rule: "!has(self.loadBalancerSourceRanges) || (has(self.type) && self.type in ['LoadBalancer', 'LOADBALANCER', 'loadbalancer'])"
                - message: nodePort needs the type NodePort or LoadBalancer
                  rule: "!has(self.nodePort) || (has(self.type) && !(self.type in ['ClusterIP', 'CLUSTERIP', 'clusterip']))"
              serviceAccount:
                description: "The identity of the engine's pods and of the Jobs. Default: the namespace's."
                properties:
                  annotations:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: The annotations of the account that is made, such as eks.amazonaws.com/role-arn.
                    maxProperties: 64
                    type: object
                  name:
                    description: An existing service account. Without it, one is made with the cluster's name.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                type: object
              stopped:
                description: Scales every role to zero. Storage stays, and is still swept.
                type: boolean
              suspendWhenIdleFor:
                description: "Trino only: after this long with no query, only the gateway runs. The next query wakes the cluster. Default: never."
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
              trino:
                description: Settings that only Trino has.
                properties:
                  accessControl:
                    description: Who may do what. Every one of these must allow it.
                    items:
                      properties:
                        opa:
                          description: Open Policy Agent. From Trino 438.
                          properties:
                            properties:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Further properties, such as opa.policy.batched-uri.
                              maxProperties: 100
                              type: object
                            url:
                              description: The policy that allows or denies, such as http://opa:8181/v1/data/trino/allow.
                              maxLength: 1024
                              type: string
                              x-kubernetes-validations:
                              - message: give a URL that starts with https:// or http://
                                rule: self.matches('^(https?://[!-~]+)$')
                          required:
                          - url
                          type: object
                        properties:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: The properties of any other kind, access-control.name among them.
                          maxProperties: 100
                          type: object
                        rules:
                          description: The content of Trino's rules file. A change restarts the coordinator.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        rulesConfigMap:
                          description: A ConfigMap's key with that file, as JSON. A change needs no restart.
                          properties:
                            key:
                              description: The key in that object.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: The object, in this namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                    maxItems: 8
                    type: array
                  authentication:
                    description: "The ways to log in, tried in order. Default: anyone is who they say."
                    items:
                      properties:
                        jwt:
                          description: Bearer tokens.
                          properties:
                            audience:
                              description: The aud that a token must have.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            issuer:
                              description: The iss that a token must have.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            keySecret:
                              description: A Secret's key with a public key as PEM, or an HMAC key in Base64.
                              properties:
                                key:
                                  description: The key in that object.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: The object, in this namespace.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keysUrl:
                              description: The JWKS of the keys that sign tokens.
                              maxLength: 1024
                              type: string
                              x-kubernetes-validations:
                              - message: give a URL that starts with https:// or http://
                                rule: self.matches('^(https?://[!-~]+)$')
                            principalField:
                              description: "The claim that holds the user's name. Default: sub."
                              maxLength: 1024
                              minLength: 1
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of keysUrl and keySecret
                            rule: has(self.keysUrl) != has(self.keySecret)
                        ldap:
                          description: Passwords that an LDAP server checks.
                          properties:
                            allowInsecure:
                              description: Allows ldap://, which sends passwords in the clear.
                              type: boolean
                            bindSecret:
                              description: >-
                                A Secret with the username, which is a DN, and the password of an account that
                                searches for users.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                            caBundle:
                              description: "The certificates to trust for the server. Default: the public ones."
                              properties:
                                configMap:
                                  description: A ConfigMap that holds the certificates, as PEM.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                    rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                                key:
                                  description: "Their key in that object. Default: ca.crt."
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
                                    rule: self.matches('^([-._a-zA-Z0-9]+)$')
                                secret:
                                  description: A Secret that holds the certificates, as PEM.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                    rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of configMap and secret
                                rule: has(self.configMap) != has(self.secret)
                            properties:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Further properties of the authenticator.
                              maxProperties: 100
                              type: object
                            url:
                              description: The server, such as ldaps://ldap.example.com.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            userBaseDn:
                              description: Where to search for users.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            userBindPattern:
                              description: >-
                                A user's DN, such as uid=${USER},ou=people,dc=example,dc=com. Separate several
                                with colons.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            userFilter:
                              description: >-
                                What a user must match to log in, such as
                                (&(uid=${USER})(memberOf=cn=trino,dc=example,dc=com)).
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - url
                          type: object
                          x-kubernetes-validations:
                          - message: start url with ldaps://, or with ldap:// and set allowInsecure
                            rule: >-
                              self.url.startsWith('ldaps://') || (self.url.startsWith('ldap://') &&
                              has(self.allowInsecure) && self.allowInsecure)
                          - message: set userBindPattern, or else bindSecret to search for users
                            rule: has(self.userBindPattern) != has(self.bindSecret)
                          - message: set userFilter, which bindSecret searches with
                            rule: "!has(self.bindSecret) || has(self.userFilter)"
                          - message: set userBaseDn and userFilter together
                            rule: has(self.userBaseDn) == has(self.userFilter)
                        oauth2:
                          description: OAuth 2 with OpenID Connect, for clients and the web UI.
                          properties:
                            clientSecret:
                              description: A Secret with the keys client-id and client-secret.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                                rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                            issuer:
                              description: The provider's issuer. Trino reads its discovery document when it starts.
                              maxLength: 1024
                              type: string
                              x-kubernetes-validations:
                              - message: give a URL that starts with https:// or http://
                                rule: self.matches('^(https?://[!-~]+)$')
                            principalField:
                              description: "The claim that holds the user's name. Default: sub."
                              maxLength: 1024
                              minLength: 1
                              type: string
                            scopes:
                              description: "The scopes to ask for. Default: openid."
                              items:
                                maxLength: 1024
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                          required:
                          - clientSecret
                          - issuer
                          type: object
                        passwordFile:
                          description: >-
                            A Secret's key with lines of USER:BCRYPT, as htpasswd -B -C 10 writes them. A
                            change needs no restart.
                          properties:
                            key:
                              description: The key in that object.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: The object, in this namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of passwordFile, ldap, oauth2 and jwt in each item
                        rule: "[has(self.passwordFile), has(self.ldap), has(self.oauth2), has(self.jwt)].exists_one(given, given)"
                    maxItems: 8
                    type: array
                  catalogClaim:
                    description: The claim for dynamic catalogs. It outlasts the cluster.
                    properties:
                      size:
                        description: "Its size. It can grow, but not shrink. Default: 1Gi, or 10Gi for a database."
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: "Its class. Default: the default class."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                    type: object
                  catalogManagement:
                    description: "Dynamic also allows CREATE CATALOG, and keeps those catalogs on the claim CLUSTER-catalogs. Default: Static."
                    enum:
                    - Static
                    - STATIC
                    - static
                    - Dynamic
                    - DYNAMIC
                    - dynamic
                    type: string
                  catalogs:
                    description: The data sources.
                    items:
                      description: A named properties file.
                      properties:
                        name:
                          description: Its name; for a catalog, the one in SQL.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: >-
                              start with a lower-case letter, and go on with those, digits, dashes and
                              underscores
                            rule: self.matches('^([a-z][-_a-z0-9]*)$')
                        properties:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Its properties; for a catalog, connector.name among them.
                          maxProperties: 500
                          type: object
                        secretProperties:
                          additionalProperties:
                            description: One value in a Secret or a ConfigMap.
                            properties:
                              key:
                                description: The key in that object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: The object, in this namespace.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          description: Properties whose values come from Secrets.
                          maxProperties: 32
                          type: object
                      required:
                      - name
                      - properties
                      type: object
                    maxItems: 200
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  eventListeners:
                    description: >-
                      Listeners for the start and end of queries. Each has event-listener.name among
                      its properties.
                    items:
                      description: A named properties file.
                      properties:
                        name:
                          description: Its name; for a catalog, the one in SQL.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: >-
                              start with a lower-case letter, and go on with those, digits, dashes and
                              underscores
                            rule: self.matches('^([a-z][-_a-z0-9]*)$')
                        properties:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Its properties; for a catalog, connector.name among them.
                          maxProperties: 500
                          type: object
                        secretProperties:
                          additionalProperties:
                            description: One value in a Secret or a ConfigMap.
                            properties:
                              key:
                                description: The key in that object.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: The object, in this namespace.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          description: Properties whose values come from Secrets.
                          maxProperties: 32
                          type: object
                      required:
                      - name
                      - properties
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  files:
                    description: Further files in /etc/trino, such as keytabs or log.properties.
                    items:
                      properties:
                        configMap:
                          description: The ConfigMap's key that holds it.
                          properties:
                            key:
                              description: The key in that object.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: The object, in this namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        content:
                          description: Its text.
                          maxLength: 262144
                          type: string
                        name:
                          description: Its path under /etc/trino.
                          maxLength: 200
                          type: string
                          x-kubernetes-validations:
                          - message: >-
                              give a relative path of letters and digits, with dashes, dots, underscores and
                              slashes between them
                            rule: self.matches('^([a-zA-Z0-9]+([-._/][-_]*[a-zA-Z0-9]+)*)$')
                        pods:
                          description: "Which pods get it. Default: All."
                          enum:
                          - All
                          - ALL
                          - all
                          - Coordinator
                          - COORDINATOR
                          - coordinator
                          - Workers
                          - WORKERS
                          - workers
                          type: string
                        reload:
                          description: "For a file that Trino reads again by itself: it goes under /etc/trino-reloaded, and a change restarts nothing."
                          type: boolean
                        secret:
                          description: The Secret's key that holds it.
                          properties:
                            key:
                              description: The key in that object.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: The object, in this namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of content, secret and configMap in each item
                        rule: "[has(self.content), has(self.secret), has(self.configMap)].exists_one(given, given)"
                      - message: reload needs the file in a secret or a configMap
                        rule: "!has(self.content) || !has(self.reload) || !self.reload"
                    maxItems: 100
                    type: array
                  plugins:
                    description: Plugins that the image lacks.
                    items:
                      properties:
                        image:
                          description: An image that holds its jars, and has sh and cp.
                          maxLength: 512
                          type: string
                          x-kubernetes-validations:
                          - message: must be an image reference, such as trinodb/trino:484
                            rule: self.matches('^([a-zA-Z0-9][-._:/@a-zA-Z0-9]*)$')
                        name:
                          description: >-
                            Its folder in Trino's plugin directory. It hides the image's plugin of that
                            name.
                          maxLength: 50
                          type: string
                          x-kubernetes-validations:
                          - message: use lower-case letters, digits and dashes
                            rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        path:
                          description: The folder of the jars in that image.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: give an absolute path of letters, digits and the characters - . _ /
                            rule: self.matches('^(/[-._/a-zA-Z0-9]*)$')
                      required:
                      - image
                      - name
                      - path
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  resourceGroups:
                    description: "Queues and limits: the content of Trino's resource groups file, with rootGroups and selectors."
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  results:
                    description: >-
                      Clients fetch large results from the exchange's store, by the spooling
                      protocol. From Trino 466.
                    properties:
                      properties:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Entries of spooling-manager.properties.
                        maxProperties: 100
                        type: object
                      proxy:
                        description: Sends results through the coordinator, for clients that cannot reach the store.
                        type: boolean
                      ttl:
                        description: "How long a client has to fetch a result, before Trino deletes it. Default: 12h."
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    type: object
                  tls:
                    description: Encryption for clients, and between nodes.
                    properties:
                      endedAtProxy:
                        description: Trusts the X-Forwarded headers of an Ingress or a load balancer that ends TLS.
                        type: boolean
                      internal:
                        description: >-
                          Encrypts traffic between nodes, with certificates that Trino makes from the
                          shared secret.
                        type: boolean
                      secret:
                        description: >-
                          A kubernetes.io/tls Secret. The coordinator serves it on port 8443, and takes a
                          renewal with no restart.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                    type: object
                type: object
                x-kubernetes-validations:
                - message: >-
                    authentication needs TLS; set tls.secret, or tls.endedAtProxy if an Ingress or
                    a load balancer ends it
                  rule: "!has(self.authentication) || size(self.authentication) == 0 || (has(self.tls) && (has(self.tls.secret) || (has(self.tls.endedAtProxy) && self.tls.endedAtProxy)))"
                - message: Trino takes one oauth2 and one jwt in authentication; remove the others
                  rule: "!has(self.authentication) || (size(self.authentication.filter(a, has(a.oauth2))) <= 1 && size(self.authentication.filter(a, has(a.jwt))) <= 1)"
              version:
                description: >-
                  The engine's release, such as "484" or "37.0.0". It selects the property names,
                  and the default image.
                x-kubernetes-int-or-string: true
              workerGroups:
                description: Further pools of workers, each laid over `workers`.
                items:
                  properties:
                    drainTimeout:
                      description: "How long a worker that is told to leave may take to finish its tasks. Default: that of `workers`."
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    jvmOptions:
                      description: JVM flags, one an item. Each replaces a generated flag of the same name.
                      items:
                        maxLength: 4096
                        type: string
                      maxItems: 100
                      type: array
                    name:
                      description: The group's Deployment is CLUSTER-worker-NAME.
                      maxLength: 20
                      type: string
                      x-kubernetes-validations:
                      - message: use lower-case letters, digits and dashes
                        rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                    podTemplate:
                      description: Laid over these pods. The engine's container is named trino or druid.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    properties:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: Entries of config.properties, or of runtime.properties, for these pods.
                      maxProperties: 500
                      type: object
                    replicas:
                      description: How many workers to run in this group. May be 0.
                      format: int32
                      maximum: 10000.0
                      minimum: 0.0
                      type: integer
                    resources:
                      description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                      properties:
                        limits:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: The most that the container may use.
                          maxProperties: 16
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: What the container is sure to get, such as cpu and memory.
                          maxProperties: 16
                          type: object
                      type: object
                  required:
                  - name
                  - replicas
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              workers:
                default: {}
                description: The default pool of workers.
                properties:
                  autoscaling:
                    description: Sizes this pool by the number of running and waiting queries.
                    properties:
                      maxReplicas:
                        description: The most workers.
                        format: int32
                        maximum: 10000.0
                        minimum: 1.0
                        type: integer
                      minReplicas:
                        description: "The fewest workers. At 0, a query that arrives waits for workers to start. Default: 0."
                        format: int32
                        maximum: 10000.0
                        minimum: 0.0
                        type: integer
                      scaleDownAfter:
                        description: "How long demand must stay lower before workers are removed. Default: 10m."
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      workersPerQuery:
                        description: "Workers to run at least for each query; 0.5 is one for every two. Default: none where the pool grows by waiting tasks, which is on Trino 451 or later with task retries; otherwise 1."
                        format: double
                        maximum: 10000.0
                        minimum: 0.001
                        type: number
                    required:
                    - maxReplicas
                    type: object
                    x-kubernetes-validations:
                    - message: minReplicas is above maxReplicas; lower it
                      rule: "!has(self.minReplicas) || self.minReplicas <= self.maxReplicas"
                  drainTimeout:
                    description: "How long a worker that is told to leave may take to finish its tasks. Default: 10m."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  jvmOptions:
                    description: JVM flags, one an item. Each replaces a generated flag of the same name.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 100
                    type: array
                  podTemplate:
                    description: Laid over these pods. The engine's container is named trino or druid.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  properties:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Entries of config.properties, or of runtime.properties, for these pods.
                    maxProperties: 500
                    type: object
                  replicas:
                    default: 2
                    description: "How many workers to run, unless autoscaling is set. May be 0. Default: 2."
                    format: int32
                    maximum: 10000.0
                    minimum: 0.0
                    type: integer
                  resources:
                    description: "The size of each pod. The heap comes from the memory limit, else the request. Default: 1 CPU and 4Gi."
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: The most that the container may use.
                        maxProperties: 16
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is sure to get, such as cpu and memory.
                        maxProperties: 16
                        type: object
                    type: object
                type: object
            required:
            - version
            type: object
            x-kubernetes-validations:
            - message: "exchange is required: retries need somewhere to spool. Add one, or set retry.policy to None"
              rule: >-
                has(self.exchange) || (has(self.retry) && has(self.retry.policy) &&
                self.retry.policy in ["None", "NONE", "none"])
            - message: engine cannot change; create another cluster
              rule: >-
                (has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) ==
                (has(oldSelf.engine) && oldSelf.engine in ['Druid', 'DRUID', 'druid'])
            - message: "druid is set, but the engine is Trino; add `engine: Druid`"
              rule: >-
                (has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) ||
                !has(self.druid)
            - message: "druid.deepStorage is required: it is where Druid keeps its data"
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && !has(self.druid))"
            - message: trino is set, but the engine is Druid; remove it
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && has(self.trino))"
            - message: gateway is set, but only Trino has one; remove it
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && has(self.gateway))"
            - message: suspendWhenIdleFor needs Trino's gateway; remove it
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && has(self.suspendWhenIdleFor))"
            - message: the policy Auto needs Trino's gateway; set retry.policy to Task or None
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && (has(self.retry) && has(self.retry.policy) && self.retry.policy in [\"Auto\", \"AUTO\", \"auto\"]))"
            - message: Druid cannot retry whole queries; set retry.policy to Task or None
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && (has(self.retry) && has(self.retry.policy) && self.retry.policy in [\"Query\", \"QUERY\", \"query\"]))"
            - message: >-
                Druid retries a task twice, at once; remove retry.attempts, initialDelay,
                maxDelay and delayFactor
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && has(self.retry) && (has(self.retry.attempts) || has(self.retry.initialDelay) || has(self.retry.maxDelay) || has(self.retry.delayFactor)))"
            - message: >-
                Druid cannot spool to exchange.hadoop; use s3, gcs, azure or volume, or Ozone's
                S3 gateway
              rule: "!((has(self.engine) && self.engine in ['Druid', 'DRUID', 'druid']) && has(self.exchange) && has(self.exchange.hadoop))"
          status:
            default:
              observedGeneration: -1
            description: What the cluster is. It follows kstatus.
            properties:
              autoscaling:
                description: The autoscaler's choice.
                properties:
                  peak:
                    description: The most workers that were needed since then.
                    format: int32
                    type: integer
                  replicas:
                    description: The workers wanted in the default pool.
                    format: int32
                    type: integer
                  shortageSince:
                    description: Since when tasks have waited for room, with every worker ready.
                    format: date-time
                    type: string
                  submitted:
                    description: >-
                      The coordinator's count of all queries while none ran. It shows those that come
                      and go between two looks.
                    format: int64
                    type: integer
                  surplusSince:
                    description: Since when fewer would have done.
                    format: date-time
                    type: string
                type: object
              cleaner:
                description: The cleaner's record.
                properties:
                  abandonedRoots:
                    description: >-
                      Up to ten UIDs of roots beside ours whose cluster is not in this Kubernetes
                      cluster.
                    items:
                      type: string
                    type: array
                  coordinator:
                    description: The coordinator process that was last seen, to tell a restart by.
                    type: string
                  extraSweepTime:
                    description: "When a sweep is due outside the schedule: after a restart, a failure, or files too young to delete."
                    format: date-time
                    type: string
                  failures:
                    description: How many sweeps in a row have failed.
                    format: int32
                    type: integer
                  lastDryRun:
                    description: The sweep that served it.
                    properties:
                      error:
                        description: Why it is incomplete.
                        type: string
                      files:
                        description: What became of the files. Absent if the Job left no report.
                        properties:
                          dead:
                            description: "Dead, but kept: the sweep was a dry run, or the store did not delete them."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          deleted:
                            description: Deleted.
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          foreign:
                            description: "Kept: they are not spool."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          live:
                            description: "Kept: their query is running."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          unknown:
                            description: "Kept: nothing proved their query dead."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          young:
                            description: "Kept: their query is dead, but they are younger than minAge."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                        type: object
                      job:
                        description: The Job, whose log names each query and its proof of death.
                        type: string
                      time:
                        description: When it ended.
                        format: date-time
                        type: string
                    required:
                    - job
                    - time
                    type: object
                  lastDryRunRequest:
                    description: The last value of the annotation querycluster.dev/dry-run that was served.
                    type: string
                  lastRemoval:
                    description: The last value of the annotation querycluster.dev/remove-root that was served.
                    type: string
                  lastRequest:
                    description: The last value of the annotation querycluster.dev/sweep that was served.
                    type: string
                  lastScheduleTime:
                    description: The last time on the schedule that a sweep has covered.
                    format: date-time
                    type: string
                  lastSuccessfulTime:
                    description: When the last sweep without errors ended.
                    format: date-time
                    type: string
                  lastSweep:
                    description: The last sweep of the roots in use.
                    properties:
                      error:
                        description: Why it is incomplete.
                        type: string
                      files:
                        description: What became of the files. Absent if the Job left no report.
                        properties:
                          dead:
                            description: "Dead, but kept: the sweep was a dry run, or the store did not delete them."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          deleted:
                            description: Deleted.
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          foreign:
                            description: "Kept: they are not spool."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          live:
                            description: "Kept: their query is running."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          unknown:
                            description: "Kept: nothing proved their query dead."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                          young:
                            description: "Kept: their query is dead, but they are younger than minAge."
                            properties:
                              bytes:
                                description: Their size.
                                format: int64
                                type: integer
                              files:
                                description: Files, old versions and unfinished uploads.
                                format: int64
                                type: integer
                            type: object
                        type: object
                      job:
                        description: The Job, whose log names each query and its proof of death.
                        type: string
                      time:
                        description: When it ended.
                        format: date-time
                        type: string
                    required:
                    - job
                    - time
                    type: object
                  nextSweepTime:
                    description: When the next sweep starts.
                    format: date-time
                    type: string
                  sweeps:
                    description: How many Jobs the cleaner has finished.
                    format: int64
                    type: integer
                  totalFreed:
                    description: What all sweeps together have deleted.
                    properties:
                      bytes:
                        description: Their size.
                        format: int64
                        type: integer
                      files:
                        description: Files, old versions and unfinished uploads.
                        format: int64
                        type: integer
                    type: object
                type: object
              conditions:
                description: >-
                  Ready, Reconciling, Stalled, Available, AccessReady, StorageReady and
                  SpoolClean.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, and what to do if something is wrong.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              endpoint:
                description: Where clients inside Kubernetes connect.
                type: string
              engine:
                description: Trino or Druid.
                type: string
              idle:
                description: Since when no query has run, if spec.suspendWhenIdleFor is set.
                properties:
                  since:
                    description: When the cluster was first seen with no query.
                    format: date-time
                    type: string
                  submitted:
                    description: The coordinator's count of all queries then.
                    format: int64
                    type: integer
                  suspended:
                    description: Whether only the gateway is to run.
                    type: boolean
                required:
                - since
                - submitted
                - suspended
                type: object
              lastRestartRequest:
                description: >-
                  The last value of the annotation querycluster.dev/restart. Pods carry it, so
                  taking the annotation off restarts nothing.
                type: string
              lastRollRequest:
                description: The last value of the annotation querycluster.dev/roll-now that was served.
                type: string
              observedGeneration:
                description: >-
                  The generation of the spec that this describes; -1 until the operator has seen
                  one.
                format: int64
                type: integer
              operatorImage:
                description: >-
                  The image of the operator that last planned the revisions, to tell an upgrade
                  by.
                type: string
              queries:
                description: >-
                  Queries that run or wait, as of the last minute. Absent if the coordinator does
                  not say.
                format: int64
                type: integer
              replicas:
                description: The pods of the default pool of workers, for the scale subresource.
                format: int32
                type: integer
              revisions:
                description: >-
                  The revision that runs, the one that it replaced while pods of that are left,
                  and the one that the spec asks for.
                items:
                  properties:
                    cramped:
                      description: >-
                        Whether there was no room for its canaries, so that it replaces the old pods in
                        place.
                      type: boolean
                    name:
                      description: A fingerprint of the pod templates of all pools.
                      type: string
                    phase:
                      description: Pending, Starting, Serving, Draining or Failed.
                      enum:
                      - Pending
                      - Starting
                      - Serving
                      - Draining
                      - Failed
                      type: string
                    proved:
                      description: "Whether it has been let in: its canaries started, or there was no room for them, or it has served."
                      type: boolean
                    upgrade:
                      description: >-
                        Queued or UnderWay, if an upgrade of the operator brought it. Only a few of
                        those roll at a time.
                      enum:
                      - Queued
                      - UnderWay
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                type: array
              rollout:
                description: A change that waits for running queries, or for room.
                properties:
                  since:
                    description: When the wait began.
                    format: date-time
                    type: string
                  until:
                    description: When the change goes ahead, even if queries still run.
                    format: date-time
                    type: string
                required:
                - since
                - until
                type: object
              roots:
                description: Every spool root that may hold this cluster's files.
                items:
                  properties:
                    attempts:
                      description: How many sweeps have failed to empty it since it went out of use.
                      format: int32
                      type: integer
                    error:
                      description: Why the last of those failed.
                      type: string
                    provisioned:
                      description: Whether it has ever been seen to work.
                      type: boolean
                    retiring:
                      description: Whether it has been out of use since the last Job to empty it was started.
                      type: boolean
                    retryTime:
                      description: When the next of those starts.
                      format: date-time
                      type: string
                    store:
                      description: "How to reach it: the spec's settings from when it was last in use."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    url:
                      description: Where it is. The last part is the cluster's UID.
                      type: string
                  required:
                  - store
                  - url
                  type: object
                type: array
              selector:
                description: The labels of those pods.
                type: string
              storage:
                description: The last check of the storage.
                properties:
                  error:
                    description: Why the last one failed.
                    type: string
                  failures:
                    description: How many checks of them have failed.
                    format: int32
                    type: integer
                  passed:
                    description: Whether they worked.
                    type: boolean
                  retryTime:
                    description: When the next one starts.
                    format: date-time
                    type: string
                  settings:
                    description: A fingerprint of the settings and credentials that were checked.
                    type: string
                type: object
              warnings:
                description: What works less well than the spec suggests, though nothing has failed.
                items:
                  type: string
                type: array
              workers:
                description: Ready and wanted workers of all pools, as in 2/3.
                type: string
            type: object
        required:
        - spec
        title: QueryCluster
        type: object
        x-kubernetes-validations:
        - message: >-
            metadata.name must start with a letter, and hold at most 40 lower-case letters,
            digits and dashes
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.workers.replicas
        statusReplicasPath: .status.replicas
      status: {}
