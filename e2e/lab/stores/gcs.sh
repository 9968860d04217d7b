#!/usr/bin/env bash
# fake-gcs-server: Google Cloud Storage on port 4443, plain HTTP, no authentication.
# It refuses a plain XML PUT: write objects through /upload/storage/v1.
# shellcheck source-path=SCRIPTDIR source=lib.bash
. "$(dirname "$0")/lib.bash"

version=1.56.1

build() {
  CGO_ENABLED=0 GOBIN=$home/bin go install "github.com/fsouza/fake-gcs-server@v$version"
}

serve() {
  # The XML API answers only requests that are addressed to the public host.
  exec "$home/bin/fake-gcs-server" -scheme http -backend memory -host "$ip" -port 4443 \
    -public-host "$ip:4443" -external-url "http://$ip:4443"
}

probe() {
  http "http://$ip:4443/storage/v1/b"
}

main "$@"
