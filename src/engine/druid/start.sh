#!/bin/bash
# Starts Druid with the arguments. Tasks of an earlier process are gone, and their files would fill the disk.
rm -rf /opt/druid/var/task /opt/druid/var/spool
mkdir -p /opt/druid/var/spool
[[ ${AZURE_STORAGE_CONNECTION_STRING:-} =~ AccountKey=([^\;[:space:]]+) ]] && export AZURE_ACCOUNT_KEY=${BASH_REMATCH[1]}
exec java "$@"
