#!/bin/bash
# Assembles Trino from its jars on Maven Central, which has no server archive after 476.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../../common.sh"
source "$(dirname "$0")/../../maven.bash"
version=$1 last_archive=476 launcher=318
bom=io.trino:trino-root:$version

# plugin NAME CLASS: the published jars lack the entry by which Trino finds a plugin.
plugin() {
  fetch_jars "$bom" "trino/plugin/$1" "io.trino:trino-$1:$version"
  install -D /dev/stdin services/META-INF/services/io.trino.spi.Plugin <<<"$2"
  "$JAVA_HOME/bin/jar" --create --file "trino/plugin/$1/services.jar" -C services .
}

# The newest official images have no grep, so nothing may come to depend on it.
# shellcheck disable=SC2016
"$LAB_DIR/trino/base.sh" --customize-hook='rm "$1"/bin/*grep'

install_java
fetch_jars "$bom" trino/lib "io.trino:trino-main:$version"
"$JAVA_HOME/bin/javac" -proc:none -cp 'trino/lib/*' -d classes "$(dirname "$0")/TrinoServer.java"
"$JAVA_HOME/bin/jar" --create --file trino/lib/main.jar --manifest <(echo "Implementation-Version: $version") -C classes .
plugin tpch io.trino.plugin.tpch.TpchPlugin
plugin hive io.trino.plugin.hive.HivePlugin
plugin iceberg io.trino.plugin.iceberg.IcebergPlugin
plugin exchange-filesystem io.trino.plugin.exchange.filesystem.FileSystemExchangePlugin

# The launcher's script and these plugins are published only in the archive.
maven copy -Dartifact="io.trino:trino-server:$last_archive:tar.gz" -DoutputDirectory=.
mkdir archive
tar -xf "trino-server-$last_archive.tar.gz" -C archive --strip-components 1
mv archive/bin trino
mv archive/plugin/{exchange-hdfs,password-authenticators,resource-group-managers} trino/plugin
# The newer engine generates code in a plugin's class loader, and that code needs this library.
cp trino/lib/*jackson-module-blackbird*.jar trino/plugin/exchange-hdfs

# The launcher's binary picks flags by JDK release, and the archive's does not know this JDK.
maven copy -Dartifact="io.airlift:launcher:$launcher:tar.gz:bin" -DoutputDirectory=.
tar -xf "launcher-$launcher-bin.tar.gz" -C trino

cp -RL "$JAVA_HOME" jdk
rm -r env archive classes services ./*.tar.gz
