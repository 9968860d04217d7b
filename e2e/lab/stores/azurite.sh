#!/usr/bin/env bash
# Azurite: Azure Blob Storage on port 10000, with the default account devstoreaccount1.
# shellcheck source-path=SCRIPTDIR source=lib.bash
. "$(dirname "$0")/lib.bash"

version=3.37.0

build() {
  conda_env nodejs=26
  PATH=$home/env/bin:$PATH npm install --prefix "$home" --ignore-scripts --no-audit --no-fund \
    --no-update-notifier --loglevel=error "azurite@$version"
}

serve() {
  exec "$home/env/bin/node" "$home/node_modules/.bin/azurite-blob" --location . \
    --blobHost "$ip" --blobPort 10000 --skipApiVersionCheck --disableTelemetry
}

# Azurite opens its port last, so even the refusal of an unsigned request will do.
probe() {
  http --no-fail "http://$ip:10000/devstoreaccount1?comp=list"
}

main "$@"
