# Values of Trino's chart. `import` must stop with these words, or give these fields of the spec.
# The word hunter2 must reach the Secret, and never the spec.
- {stops: has no values, values: ""}
- {stops: accessControl.rules.rules.json, values: {accessControl: {type: configmap, rules: {rules.json: "{oops"}}}}
- {stops: additionalConfigProperties, values: {additionalConfigProperties: [http-server.authentication.type=JWT, {a: b}]}}
- {stops: secretName, values: {ingress: {enabled: true, hosts: [{host: a}], tls: [{hosts: [a]}]}}}
- {stops: image.tag, values: {image: {tag: 420}}}
- {stops: Helm template, values: {catalogs: {a: "connector.name={{ include \"x\" . }}"}}}

# Access
- values: {coordinator: {additionalConfigFiles: {config.properties: "coordinator=true\nhttp-server.http.port=8080\nhttp-server.authentication.type=JWT"}}}
  gives: {/coordinator/properties: {http-server.authentication.type: JWT}}
- values: {coordinator: {additionalJVMConfig: [-Dhttp-server.authentication.type=JWT, -Da=b]}}
  gives: {/coordinator/properties: {http-server.authentication.type: JWT}, /coordinator/jvmOptions: [-Da=b]}
- values:
    accessControl: {type: configmap, rules: {rules.json: "{}"}}
    coordinator: {additionalConfigFiles: {access-control.properties: access-control.name=read-only}}
  gives: {/trino/accessControl: [{properties: {access-control.name: read-only}}]}
- stops: gateway.rules
  values: {gateway: {enabled: true, parentRefs: [{name: g}], hostnames: [a.test], rules: [{filters: [{type: ExtensionRef}]}]}}
- stops: additionalExposedPorts
  values: {service: {type: LoadBalancer}, coordinator: {additionalExposedPorts: {proxy: {servicePort: 443, port: 4180, name: proxy}}}}
- {stops: service.port, values: {service: {port: 4180}}}
- {stops: "hosts[0].paths", values: {ingress: {enabled: true, hosts: [{host: a.test, paths: [{path: /ui}]}]}}}
- {stops: egress, values: {networkPolicy: {enabled: true, egress: [{to: [{podSelector: {}}]}]}}}
- values: {service: {type: LoadBalancer, nodePort: 30080, loadBalancerSourceRanges: [10.0.0.0/8]}}
  gives: {/service: {type: LoadBalancer, nodePort: 30080, loadBalancerSourceRanges: [10.0.0.0/8]}, /allowAnonymous: true}

# One bad leaf
- {stops: comand, values: {sidecarContainers: {worker: [{name: a, image: a, comand: [a]}]}}}
- {stops: efect, values: {worker: {tolerations: [{key: a, efect: NoSchedule}]}}}
- {stops: valeu, values: {env: [{name: A, valeu: b}]}}

# Data
- stops: exchange.s3.endpoint
  values: {server: {exchangeManager: {baseDir: ["s3://one"]}}, additionalExchangeManagerProperties: ["exchange.s3.endpoint=${ENV:DEPOT}"]}
- stops: exchange.s3.endpoint
  values: {server: {exchangeManager: {baseDir: ["s3://one"]}}, additionalExchangeManagerProperties: ["exchange.s3.endpoint=http://a/s3"]}
- {stops: baseDir, values: {server: {exchangeManager: {baseDir: "s3://${ENV:PAIL}/x"}}}}
- {stops: baseDir, values: {server: {exchangeManager: {baseDir: "hdfs://nn/x"}}}}
- values:
    env: [{name: PAIL, value: one}, {name: DEPOT, value: "http://depot:9000"}]
    server: {exchangeManager: {baseDir: "s3://${ENV:PAIL}/x"}}
    additionalExchangeManagerProperties: ["exchange.s3.endpoint=${ENV:DEPOT}"]
  gives: {/exchange/s3: {bucket: one, prefix: x, endpoint: "http://depot:9000", pathStyle: false}}
- values:
    additionalConfigProperties: [retry-policy=TASK]
    server: {exchangeManager: {baseDir: /shared/spool}}
    worker: {additionalVolumes: [{name: a, persistentVolumeClaim: {claimName: nfs}}], additionalVolumeMounts: [{name: a, mountPath: /shared}]}
  gives: {/exchange/volume: {claimName: nfs}}

# Secrets and references
- values: {env: [{name: PASSWORD, value: $(WORD)}], catalogs: {a: "connector.name=a\ncredential=${ENV:WHO}:${ENV:WORD}"}}
  gives: {/podTemplate/spec/containers/0/env/0/value: $(WORD), /trino/catalogs/0/properties/credential: "${ENV:WHO}:${ENV:WORD}"}
- values: {catalogs: {a: "connector.name=a\nurl=jdbc:x://${ENV:HOST};PWD=hunter2"}}
  gives: {/trino/catalogs/0/properties/url: "${ENV:A_URL}${ENV:HOST}${ENV:A_URL_}"}
- values: {env: [{name: DB_PW, value: "$(WHO):hunter2"}]}
  gives: {/podTemplate/spec/containers/0/env/1/value: $(WHO)$(DB_PW_PART)}
- {gives: {}, values: {sidecarContainers: {worker: [{name: a, image: a, env: [{name: KEY_PASSPHRASE, value: hunter2}]}]}}}
- {gives: {}, values: {worker: {additionalConfigFiles: {jaas.conf: "Client { M required\n user = \"a\" password = \"hunter2\"; };"}}}}
- {stops: holds a secret, values: {worker: {additionalJVMConfig: [-Djavax.net.ssl.keyStorePassword=hunter2]}}}

# Values
- values: "worker: {additionalVolumes: [{name: a, secret: {secretName: a, defaultMode: 0440}}]}"
  gives: {/workers/podTemplate/spec/volumes/0/secret/defaultMode: 288}
- {values: {securityContext: null}, gives: {/assignedUserIds: true}}
- {values: {securityContext: {runAsUser: 0}}, gives: {/podTemplate/spec/securityContext/runAsUser: 0}}
- values:
    accessControl: {type: configmap, rules: {rules.json: "{}", hive.json: "{}"}}
    catalogs: {a: "connector.name=hive\nsecurity.config-file=/etc/trino/access-control/hive.json"}
  gives: {/trino/files: [{name: access-control/hive.json, content: "{}", pods: All}]}
- values: {worker: {jvm: {maxHeapSize: 20G}, resources: {requests: {memory: 6Gi}}}}
  gives: {/workers/jvmOptions: [-Xmx20G], /workers/resources: {requests: {memory: 6Gi}, limits: {memory: 25600Mi}}}
- values: {worker: {jvm: {maxHeapSize: 17179869184}, additionalJVMConfig: [-Da=b]}}
  gives: {/workers/jvmOptions: [-Xmx17179869184, -Da=b], /workers/resources/limits/memory: 20480Mi}
- {stops: does not fit, values: {worker: {jvm: {maxHeapSize: 20G}, resources: {limits: {memory: 6Gi}}}}}
- {values: {additionalConfigProperties: [catalog.management=dynamic]}, gives: {/trino/catalogManagement: Dynamic}}
- values: {server: {workers: 3, autoscaling: {enabled: true, maxReplicas: 9}}}
  gives: {/workers/autoscaling: {minReplicas: 3, maxReplicas: 9}}
- {stops: protocol.spooling.enabled, values: {additionalConfigProperties: [protocol.spooling.enabled=true]}}
- values:
    additionalConfigProperties: [protocol.spooling.enabled=true, protocol.spooling.shared-secret-key=hunter2]
    server: {exchangeManager: {baseDir: "s3://one"}}
    additionalExchangeManagerProperties: [exchange.s3.region=r]
    coordinator: {additionalConfigFiles: {spooling-manager.properties: "fs.location=s3://two/results"}}
  gives: {/trino/results/properties: {fs.location: "s3://two/results"}}
