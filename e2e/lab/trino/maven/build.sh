#!/bin/bash
# Assembles Trino from its jars on Maven Central, which has no server archive after 476.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../../common.sh"
version=$1 last_archive=476 launcher=318

maven() {
  local options=-XX:TieredStopAtLevel=1 trust=/etc/ssl/certs/java/cacerts
  # Conda's JDK does not know the certificate authorities that this machine adds.
  [[ ! -e $trust ]] || options+=" -Djavax.net.ssl.trustStore=$trust"
  MAVEN_OPTS="$options ${MAVEN_OPTS:-}" env/bin/mvn --batch-mode --quiet \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" "${@:2}"
}

# fetch ARTIFACT DIRECTORY: the jar and its dependencies, at the versions that Trino's build picks.
fetch() {
  cat >pom.xml <<END
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId><artifactId>lab</artifactId><version>0</version>
  <dependencyManagement><dependencies><dependency>
    <groupId>io.trino</groupId><artifactId>trino-root</artifactId><version>$version</version>
    <type>pom</type><scope>import</scope>
  </dependency></dependencies></dependencyManagement>
  <dependencies><dependency>
    <groupId>io.trino</groupId><artifactId>$1</artifactId><version>$version</version>
  </dependency></dependencies>
</project>
END
  maven copy-dependencies -DincludeScope=runtime -Dmdep.prependGroupId -DoutputDirectory="$2"
}

# plugin NAME CLASS: the published jars lack the entry by which Trino finds a plugin.
plugin() {
  fetch "trino-$1" "trino/plugin/$1"
  install -D /dev/stdin services/META-INF/services/io.trino.spi.Plugin <<<"$2"
  "$JAVA_HOME/bin/jar" --create --file "trino/plugin/$1/services.jar" -C services .
}

# The newest official images have no grep, so nothing may come to depend on it.
# shellcheck disable=SC2016
"$LAB_DIR/trino/base.sh" --customize-hook='rm "$1"/bin/*grep'

conda_install "$PWD/env" openjdk=25 maven=3.9
export JAVA_HOME=$PWD/env/lib/jvm

fetch trino-main trino/lib
"$JAVA_HOME/bin/javac" -proc:none -cp 'trino/lib/*' -d classes "$(dirname "$0")/TrinoServer.java"
"$JAVA_HOME/bin/jar" --create --file trino/lib/main.jar --manifest <(echo "Implementation-Version: $version") -C classes .
plugin tpch io.trino.plugin.tpch.TpchPlugin
plugin hive io.trino.plugin.hive.HivePlugin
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
rm -r env archive classes services pom.xml ./*.tar.gz
