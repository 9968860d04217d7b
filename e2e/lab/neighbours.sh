#!/bin/bash
# Installs programs that run beside a cluster in production, and prints their directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

build() {
  conda_install "$PWD/env" traefik prometheus go-nocgo=1.26.3
  mkdir bin
  mv env/bin/{traefik,prometheus} bin
  export CGO_ENABLED=0 GOFLAGS=-modcacherw GOBIN=$PWD/bin GOPATH=$PWD/env/gopath GOCACHE=$PWD/env/gocache
  unset GOROOT
  env/bin/go mod download sigs.k8s.io/gateway-api@v1.4.0
  cp -r env/gopath/pkg/mod/sigs.k8s.io/gateway-api@*/config/crd/standard gateway-api
  # Unoptimized, it builds sooner.
  env/bin/go install -gcflags='all=-N -l' github.com/open-policy-agent/opa@v1.22.4
  rm -rf env
}

cached neighbours build "$LAB_DIR/neighbours.sh"
echo "$LAB_CACHE/neighbours"
