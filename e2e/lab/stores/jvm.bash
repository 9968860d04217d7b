# Shared by the stores of the Hadoop family.
# shellcheck source-path=SCRIPTDIR source=lib.bash
. "$(dirname "$0")/lib.bash"

install_jdk() {
  conda_env openjdk=21.0.10 maven=3.9.16
}

# Usage: maven GOAL ARGUMENT...
maven() {
  local options=-XX:TieredStopAtLevel=1 trust=/etc/ssl/certs/java/cacerts
  # Conda's JDK has its own trust store, which lacks the authorities that the machine adds.
  [[ ! -e $trust ]] || options+=" -Djavax.net.ssl.trustStore=$trust"
  JAVA_HOME=$home/env/lib/jvm MAVEN_OPTS="$options ${MAVEN_OPTS:-}" \
    "$home/env/bin/mvn" --batch-mode --quiet --file "$home/pom.xml" \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" "${@:2}"
}

# Usage: fetch_jars DIRECTORY GROUP:ARTIFACT:VERSION...
# Copies the artifacts and their run-time dependencies to DIRECTORY in the cache.
fetch_jars() {
  local coordinates group artifact release
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>lab</groupId><artifactId>lab</artifactId><version>0</version><dependencies>'
    for coordinates in "${@:2}"; do
      IFS=: read -r group artifact release <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$release</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$home/pom.xml"
  maven copy-dependencies -DincludeScope=runtime -Dmdep.prependGroupId -DoutputDirectory="$home/$1"
}

# Usage: site FILE KEY=VALUE...
site() {
  local pair
  mkdir -p "$(dirname "$1")"
  {
    echo '<configuration>'
    for pair in "${@:2}"; do
      echo "  <property><name>${pair%%=*}</name><value>${pair#*=}</value></property>"
    done
    echo '</configuration>'
  } >"$1"
}

# Hadoop resolves its own host name and looks IP up in reverse, and the lab has no DNS.
# Naming IP after itself also keeps host names out of the addresses that clients are given.
prepare_jvm() {
  printf '%s\n' "$ip $ip $(uname -n)" '127.0.0.1 localhost' >hosts
  mkdir -p conf tmp
  printf '%s\n' log4j.rootLogger=INFO,out \
    log4j.appender.out=org.apache.log4j.ConsoleAppender \
    log4j.appender.out.layout=org.apache.log4j.PatternLayout \
    'log4j.appender.out.layout.ConversionPattern=%d %p %c{1}: %m%n' >conf/log4j.properties
}

# Usage: jvm DIRECTORY JAVA_ARGUMENT...
# Replaces the calling shell, so that the id of a daemon is the id of its JVM.
jvm() {
  exec "$home/env/bin/java" -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
    --add-opens=java.base/{java.lang,java.lang.reflect,java.nio}=ALL-UNNAMED \
    --add-opens=java.management/com.sun.jmx.mbeanserver=ALL-UNNAMED \
    -Djava.net.preferIPv4Stack=true -Djdk.net.hosts.file="$PWD/hosts" -Djava.io.tmpdir="$PWD/tmp" \
    -cp "$PWD/conf:$home/$1/*" "${@:2}"
}

# Usage: webhdfs METHOD PORT PATH QUERY CURL_ARGUMENT...
# Acts as the user who runs the daemons, which is the superuser.
webhdfs() {
  http --location --request "$1" "http://$ip:$2/webhdfs/v1$3?user.name=$(id -un)&$4" "${@:5}"
}

# Usage: webhdfs_write PORT PATH
# Only a write with content proves that a datanode has joined.
webhdfs_write() {
  webhdfs PUT "$1" "$2" 'op=CREATE&overwrite=true' --header Content-Type:application/octet-stream --data ready &&
    webhdfs DELETE "$1" "$2" op=DELETE
}
