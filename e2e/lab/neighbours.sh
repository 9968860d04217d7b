#!/bin/bash
# Installs programs that run beside a cluster in production, and prints their directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

build() {
  conda_install "$PWD/env" traefik prometheus
  mkdir bin
  mv env/bin/{traefik,prometheus} bin
  with_go mod download sigs.k8s.io/gateway-api@v1.6.3
  cp -r env/gopath/pkg/mod/sigs.k8s.io/gateway-api@*/config/crd/standard gateway-api
  # Unoptimized, it builds sooner.
  with_go install -gcflags='all=-N -l' github.com/open-policy-agent/opa@v1.22.4
  rm -rf env
}

cached neighbours build "$LAB_DIR/neighbours.sh"
echo "$LAB_CACHE/neighbours"
