#!/bin/bash
# Creates the default StorageClass. No provisioner runs, so its volumes are made in advance.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

manifests() {
  cat <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: lab
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
allowVolumeExpansion: true
END
  for name in lab-{0..19}; do
    install -d -m 0777 "$LAB_STATE/volumes/$name"
    cat <<END
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: $name}
spec:
  storageClassName: lab
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  hostPath: {path: "$LAB_STATE/volumes/$name", type: Directory}
END
  done
}

manifests | kubectl create --validate=false -f - >/dev/null
