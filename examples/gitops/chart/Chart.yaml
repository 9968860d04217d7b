apiVersion: v2
name: querycluster
description: One QueryCluster, named after the release
type: application
version: 0.1.0
