#!/bin/bash
# Installs programs that run beside a cluster in production, and prints their directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$LAB_DIR/maven.bash"

FLUX=(github.com/fluxcd/{source-controller@v1.10.3,kustomize-controller@v1.10.3,helm-controller@v1.7.3})
KEDA=github.com/kedacore/keda/v2@v2.21.2

folder_of() { go mod download -json "$1" | grep -oP '"Dir": "\K[^"]*'; }

# One module holds them all, so that Kubernetes' libraries are compiled once.
go_programs() {
  local replaced programs
  go mod init neighbours
  # What their own go.mod files replace.
  for replaced in github.com/opencontainers/go-digest@v1.0.1-0.20231025023718-d50d2fec9c98 \
    github.com/nexus-rpc/nexus-proto-annotations@v0.1.1-0.20260629224316-835bd8d49cb4 \
    sigs.k8s.io/kustomize/{api,kyaml}@v0.21.1; do
    go mod edit -replace "${replaced%@*}=$replaced"
  done
  go get -tool "${FLUX[@]}" "${KEDA%@*}"/cmd/{operator,adapter}"@${KEDA#*@}" github.com/open-policy-agent/opa@v1.22.4 \
    github.com/cloudnativelabs/kube-router/v2/cmd/kube-router@v2.12.1 github.com/google/go-containerregistry/cmd/crane@v0.22.1
  mapfile -t programs < <(go list tool | grep -v kedacore)
  go_install "${programs[@]}"
  # KEDA needs an earlier release of one library than OPA does, and a later one of another to suit Flux's Kubernetes.
  go mod edit -replace github.com/olekukonko/tablewriter=github.com/olekukonko/tablewriter@v0.0.5 \
    -require sigs.k8s.io/custom-metrics-apiserver@v1.37.0
  go_install -mod=mod "${KEDA%@*}"/cmd/{operator,adapter}
  mv bin/operator bin/keda-operator
  mv bin/adapter bin/keda-adapter
}

build() {
  local module
  conda_install "$PWD/env" traefik prometheus
  mkdir -p bin keycloak crds/{flux,keda,gateway-api}
  mv env/bin/{traefik,prometheus} bin
  rm -r env

  maven copy -Dartifact=org.keycloak:keycloak-quarkus-dist:26.7.3:tar.gz -DoutputDirectory=.
  tar -xf keycloak-*.tar.gz --strip-components 1 -C keycloak
  rm keycloak-*.tar.gz

  go_programs
  for module in "${FLUX[@]}"; do cp "$(folder_of "$module")"/config/crd/bases/* crds/flux; done
  cp "$(folder_of $KEDA)"/config/crd/bases/* crds/keda
  cp "$(folder_of sigs.k8s.io/gateway-api@v1.6.3)"/config/crd/standard/* crds/gateway-api
}

cached neighbours build "$LAB_DIR/neighbours.sh"
echo "$LAB_CACHE/neighbours"
