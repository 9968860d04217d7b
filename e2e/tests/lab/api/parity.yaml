# Valid specs, with the fields that the operator copies to children. Each is merged over examples/s3.yaml.
- allowAnonymous: true
  service: {type: LoadBalancer, annotations: {key: a}, loadBalancerSourceRanges: [10.0.0.0/8]}
  ingress: {host: a.test, className: a, tlsSecret: a, annotations: {key: a}}
  serviceAccount: {annotations: {key: a}}
  imagePullSecrets: [{name: a}]
- networkPolicy:
    clients: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}, {podSelector: {matchLabels: {key: a}}}]
    monitors: [{namespaceSelector: {matchExpressions: [{key: a, operator: In, values: [a]}]}}]
- exchange: {s3: null, volume: {size: 1Gi, storageClassName: a}}
  workerGroups: [{name: a, replicas: 1, resources: {requests: {cpu: "1"}, limits: {example.com/gpu: 1}}}]
  trino:
    tls: {secret: a}
    authentication: [{passwordFile: {name: a, key: a}}]
    catalogs: [{name: a, properties: {connector.name: a}, secretProperties: {b: {name: a, key: a}}}]
    plugins: [{name: a, image: a, path: /a}]
    files: [{name: a, configMap: {name: a, key: a}}]
- workers:
    podTemplate:
      metadata: {labels: {key: a}, annotations: {key: a}}
      spec:
        nodeSelector: {key: a}
        priorityClassName: a
        dnsPolicy: Default
        hostAliases: [{ip: 10.0.0.1, hostnames: [a]}]
        securityContext: {runAsUser: 5, supplementalGroups: [5], seccompProfile: {type: Unconfined}}
        tolerations: [{key: a, operator: Equal, value: a, effect: NoExecute, tolerationSeconds: 5}]
        topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [a]}]}]}
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: a, labelSelector: {}}}]
- workers:
    podTemplate:
      spec:
        volumes:
          - {name: a, secret: {secretName: a, defaultMode: 288, items: [{key: a, path: a}]}}
          - {name: b, emptyDir: {sizeLimit: 1Gi}}
          - {name: c, persistentVolumeClaim: {claimName: a}}
        initContainers: [{name: first, image: a, volumeMounts: [{name: b, mountPath: /b}]}]
        containers:
          - name: trino
            env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, valueFrom: {secretKeyRef: {name: a, key: a}}}]
            envFrom: [{configMapRef: {name: a}}]
            volumeMounts: [{name: a, mountPath: /a, subPath: a}]
            livenessProbe: {tcpSocket: {port: 8080}, successThreshold: 1}
          - name: sidecar
            image: a
            imagePullPolicy: Always
            ports: [{name: a, containerPort: 80, protocol: TCP}]
            resources: {requests: {cpu: "1"}, limits: {cpu: "2"}}
            readinessProbe: {httpGet: {port: a, scheme: HTTP}, periodSeconds: 5}
            lifecycle: {preStop: {exec: {command: [a]}}}
