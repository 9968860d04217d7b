# Downloads from Maven Central, for recipes that `cached` runs.
# shellcheck shell=bash

# Leaves Maven in env/ and its JDK in env/lib/jvm.
install_maven() {
  conda_install "$PWD/env" openjdk=25 maven=3.9
  export JAVA_HOME=$PWD/env/lib/jvm
}

# maven GOAL OPTION...: a goal of the dependency plugin.
maven() {
  local options=-XX:TieredStopAtLevel=1 trust=/etc/ssl/certs/java/cacerts
  # Conda's JDK does not know the system's certificate authorities.
  [[ ! -e $trust ]] || options+=" -Djavax.net.ssl.trustStore=$trust"
  MAVEN_OPTS="$options ${MAVEN_OPTS:-}" env/bin/mvn --batch-mode --quiet \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" "${@:2}"
}
