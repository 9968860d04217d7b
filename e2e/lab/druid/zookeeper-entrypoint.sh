#!/bin/bash
# Writes to the same places as the official entrypoint, so that a missing volume fails here too.
set -euo pipefail

[[ -f $ZOO_DATA_DIR/myid ]] || echo 1 >"$ZOO_DATA_DIR/myid"
[[ -f /conf/zoo.cfg ]] || cat >/conf/zoo.cfg <<END
clientPort=2181
maxClientCnxns=60
dataDir=$ZOO_DATA_DIR
dataLogDir=$ZOO_DATA_LOG_DIR
tickTime=$ZOO_TICK_TIME
autopurge.purgeInterval=$ZOO_AUTOPURGE_PURGEINTERVAL
admin.enableServer=$ZOO_ADMINSERVER_ENABLED
END

# shellcheck disable=SC2086 # JVMFLAGS holds several words.
exec java -Xmx1000m ${JVMFLAGS:-} -cp '/conf:/opt/zookeeper/lib/*' \
  org.apache.zookeeper.server.quorum.QuorumPeerMain /conf/zoo.cfg
