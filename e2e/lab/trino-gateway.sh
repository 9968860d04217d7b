#!/bin/bash
# Installs Trino Gateway, which the gateway's benchmark compares with, and prints its directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$LAB_DIR/maven.bash"

build() {
  maven copy -Dartifact=io.trino.gateway:gateway-ha:21:jar:jar-with-dependencies -DoutputDirectory=.
  mv gateway-ha-*.jar gateway.jar
}

cached trino-gateway build "$LAB_DIR"/{trino-gateway.sh,maven.bash}
echo "$LAB_CACHE/trino-gateway"
