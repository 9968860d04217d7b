#!/bin/bash
# Starts Druid with the arguments. Tasks of an earlier process are gone, and their files would fill the disk.
rm -rf /opt/druid/var/task /opt/druid/var/spool
mkdir -p /opt/druid/var/spool
[[ ${AZURE_STORAGE_CONNECTION_STRING:-} =~ AccountKey=([^\;[:space:]]+) ]] && export AZURE_ACCOUNT_KEY=${BASH_REMATCH[1]}

java "$@" &
druid=$!
# Without ZooKeeper, Druid never finishes stopping, and a MiddleManager's pod would stay for its whole drain timeout.
stop() {
  kill $druid
  for _ in {1..55}; do kill -0 $druid 2>/dev/null && sleep 1; done
  exit 0
}
trap stop TERM
wait $druid
