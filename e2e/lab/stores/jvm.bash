# Shared by the stores of the Hadoop family.
# shellcheck source-path=SCRIPTDIR source=lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=../maven.bash
. "$(dirname "$0")/../maven.bash"
export JAVA_HOME=$home/env/lib/jvm

install_jdk() {
  conda_env openjdk=21.0.10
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
