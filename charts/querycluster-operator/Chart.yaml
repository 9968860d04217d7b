apiVersion: v2
name: querycluster-operator
description: A Kubernetes operator for fault-tolerant query clusters
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
