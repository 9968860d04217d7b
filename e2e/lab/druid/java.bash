# Helpers for the recipes that build on java.sh.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
base=$LAB_CACHE/images/java
export JAVA_HOME=$base/env/lib/jvm

maven() {
  local options=-XX:TieredStopAtLevel=1 trust=/etc/ssl/certs/java/cacerts
  # Conda's JDK does not know the system's certificate authorities.
  [[ ! -e $trust ]] || options+=" -Djavax.net.ssl.trustStore=$trust"
  MAVEN_OPTS="$options ${MAVEN_OPTS:-}" "$base/env/bin/mvn" --batch-mode --quiet \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" "${@:2}"
}

# dependency GROUP:ARTIFACT:VERSION EXCLUDED_GROUP:ARTIFACT...
dependency() {
  local group artifact version excluded
  IFS=: read -r group artifact version <<<"$1"
  echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version><exclusions>"
  for excluded in "${@:2}"; do
    echo "<exclusion><groupId>${excluded%:*}</groupId><artifactId>${excluded#*:}</artifactId></exclusion>"
  done
  echo "</exclusions></dependency>"
}

# fetch GROUP:ARTIFACT:VERSION DIRECTORY: the dependencies on stdin and theirs, at the versions that this pom picks.
fetch() {
  local group artifact version
  IFS=: read -r group artifact version <<<"$1"
  cat >pom.xml <<END
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId><artifactId>lab</artifactId><version>0</version>
  <dependencyManagement><dependencies><dependency>
    <groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>
    <type>pom</type><scope>import</scope>
  </dependency></dependencies></dependencyManagement>
  <dependencies>$(cat)</dependencies>
</project>
END
  maven copy-dependencies -DincludeScope=runtime -DoutputDirectory="$2"
  rm pom.xml
}

# pack_root USER NAME CONFIG_JSON: an image of the base and root/, in which USER is 1000.
pack_root() {
  mkdir -p root/etc
  printf '%s\n' root:x:0:0::/root:/bin/sh "$1:x:1000:1000::/opt/$1:/bin/sh" >root/etc/passwd
  printf '%s\n' root:x:0: "$1:x:1000:" >root/etc/group
  chmod -R a+rX root
  tar -C root --numeric-owner -cf top.tar .
  rm -r root
  ln "$base/base.tar" .
  pack_image "$2" "$3" base.tar top.tar
}
