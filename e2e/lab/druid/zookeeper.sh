#!/bin/bash
# Assembles a one-server ZooKeeper with the official image's name, directories and settings.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/java.bash"
version=3.9.4

{
  dependency "org.apache.zookeeper:zookeeper:$version"
  # The server needs these, but its pom leaves them to the distribution.
  dependency ch.qos.logback:logback-classic:1.3.15
  dependency io.dropwizard.metrics:metrics-core:4.1.12.1
  dependency org.xerial.snappy:snappy-java:1.1.10.5
} | fetch "org.apache.zookeeper:parent:$version" root/opt/zookeeper/lib

install "$(dirname "$0")/zookeeper-entrypoint.sh" root/docker-entrypoint.sh
install -d -o 1000 -g 1000 root/{conf,data,datalog,logs}
# As in the official image, a volume on /conf hides this file, and the log level falls to DEBUG.
cat >root/conf/logback.xml <<'END'
<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d %p %c{0} %m%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>
END

# The official image names no user either, so a pod must.
pack_root zookeeper "docker.io/library/zookeeper:${version%.*}" '{
  "Env": ["PATH=/usr/bin:/bin", "LANG=C.UTF-8", "ZOO_DATA_DIR=/data", "ZOO_DATA_LOG_DIR=/datalog", "ZOO_LOG_DIR=/logs",
    "ZOO_TICK_TIME=2000", "ZOO_AUTOPURGE_PURGEINTERVAL=0", "ZOO_ADMINSERVER_ENABLED=true"],
  "Entrypoint": ["/docker-entrypoint.sh"]
}'
