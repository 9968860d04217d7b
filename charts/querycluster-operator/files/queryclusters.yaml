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
    - jsonPath: .status.conditions[?(@.type=="SpoolClean")].reason
      name: Spool
      type: string
    - jsonPath: .status.cleaner.lastSweep.time
      name: Last sweep
      type: date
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
                    description: "The size of the Jobs' pods. Default: requests of 100m CPU and 64Mi, and a limit of 256Mi."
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
                    description: Laid over these pods. The engine's container is named trino.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  properties:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Entries of config.properties for these pods.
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
              engine:
                description: "The query engine. Default: Trino."
                enum:
                - Trino
                - TRINO
                - trino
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
                        description: "A Secret with the key AZURE_STORAGE_CONNECTION_STRING. Default, from Trino 471: the pod's own identity."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                          rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                      prefix:
                        description: "The cluster spools under PREFIX/UID/. Default: the top of the container."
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
                          A Secret with an HMAC key, which Trino writes with, as GCS_ACCESS_ID and
                          GCS_SECRET.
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
                        description: "The cluster spools under PREFIX/UID/. Default: the top of the bucket."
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
                        description: "The key in that Secret of a service account's JSON key, for deleting. Default: the pod's own identity."
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: "must be a key of the Secret or ConfigMap: letters, digits, dashes, dots and underscores"
                          rule: self.matches('^([-._a-zA-Z0-9]+)$')
                    required:
                    - bucket
                    - credentialsSecret
                    type: object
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
                    description: Entries of exchange-manager.properties.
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
                        description: "The cluster spools under PREFIX/UID/. Default: the top of the bucket."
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
                        endpoint is Google Cloud Storage, where Trino never deletes through s3://; use
                        exchange.gcs instead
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
                        description: The size of the claim CLUSTER-spool, such as 100Gi. It can grow, but not shrink.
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
              image:
                description: "An image with the layout of the engine's official one. Default: trinodb/trino:VERSION."
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: must be an image reference, such as trinodb/trino:484
                  rule: self.matches('^([a-zA-Z0-9][-._:/@a-zA-Z0-9]*)$')
              podTemplate:
                description: Laid over the pods of every role, and over those of the Jobs.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              properties:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: Entries of config.properties for every role. They win over generated ones.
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
                    description: "The pause before the first retry. Default: 200ms for Task, 5s for Query."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  maxDelay:
                    description: "The longest pause before a retry. Default: 1s for Task, 30s for Query, or initialDelay if that is longer."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  policy:
                    description: "Task retries the tasks that failed, Query the whole query, None nothing. Default: Task."
                    enum:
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
                    description: "How long requests to a worker may fail before its tasks are retried. At least 1s. Default: 1s for Task, 10s for Query."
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
                    description: "How long a restart of the coordinator waits for running queries. Default: 1h."
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: give a number and a unit, such as 90s, 5m or 1h30m; a day is 24h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              serviceAccount:
                description: "The identity of the engine's pods and of the Jobs. Default: the namespace's."
                properties:
                  name:
                    description: An existing service account.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: "must name an object in this namespace: lower-case letters, digits, dashes and dots"
                      rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)$')
                required:
                - name
                type: object
              stopped:
                description: Scales every role to zero. Storage stays, and is still swept.
                type: boolean
              trino:
                description: Settings that only Trino has.
                properties:
                  catalogs:
                    description: The data sources.
                    items:
                      properties:
                        name:
                          description: The catalog's name in SQL.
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
                          description: The catalog's properties, connector.name among them.
                          maxProperties: 500
                          type: object
                        secretProperties:
                          additionalProperties:
                            description: One value in a Secret.
                            properties:
                              key:
                                description: The key in that Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: A Secret in this namespace.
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
                type: object
              version:
                description: >-
                  The engine's release, such as "484". It selects the property names, and the
                  default image.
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
                      description: Laid over these pods. The engine's container is named trino.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    properties:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: Entries of config.properties for these pods.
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
                        description: "Workers to run for each running or waiting query; 0.5 is one for every two. Default: 1."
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
                    description: Laid over these pods. The engine's container is named trino.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  properties:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Entries of config.properties for these pods.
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
                self.retry.policy in ['None', 'NONE', 'none'])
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
                description: Ready, Reconciling, Stalled, StorageReady and SpoolClean.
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
              lastRollRequest:
                description: The last value of the annotation querycluster.dev/roll-now that was served.
                type: string
              observedGeneration:
                description: >-
                  The generation of the spec that this describes; -1 until the operator has seen
                  one.
                format: int64
                type: integer
              replicas:
                description: The pods of the default pool of workers, for the scale subresource.
                format: int32
                type: integer
              rollout:
                description: A change that waits for running queries.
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
