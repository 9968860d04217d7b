# Downloads from Maven Central, for the lab's recipes.
# shellcheck shell=bash

# Leaves a JDK that can go into an image in env/lib/jvm.
install_java() {
  conda_install "$PWD/env" openjdk=25
  export JAVA_HOME=$PWD/env/lib/jvm
}

# maven GOAL OPTION...: a goal of the dependency plugin. It runs on the machine's JDK, whichever one a recipe packs.
maven() {
  env -u JAVA_HOME MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" mvn --batch-mode --quiet \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" "${@:2}"
}

coordinates() {
  local group artifact version
  IFS=: read -r group artifact version <<<"$1"
  echo "<groupId>$group</groupId><artifactId>$artifact</artifactId>${version:+<version>$version</version>}"
}

# dependency GROUP:ARTIFACT[:VERSION] EXCLUDED_GROUP:ARTIFACT...
dependency() {
  local excluded
  echo "<dependency>$(coordinates "$1")<exclusions>"
  for excluded in "${@:2}"; do echo "<exclusion>$(coordinates "$excluded")</exclusion>"; done
  echo "</exclusions></dependency>"
}

# fetch BOM DIRECTORY OPTION...: the dependencies on stdin and theirs, at the versions that BOM picks. BOM may be empty.
fetch() {
  local pom
  pom=$(mktemp)
  cat >"$pom" <<END
<project>
  <modelVersion>4.0.0</modelVersion>$(coordinates lab:lab:0)
  <dependencyManagement><dependencies>
    ${1:+<dependency>$(coordinates "$1")<type>pom</type><scope>import</scope></dependency>}
  </dependencies></dependencyManagement>
  <dependencies>$(cat)</dependencies>
</project>
END
  maven copy-dependencies --file "$pom" -DincludeScope=runtime -DoutputDirectory="$(realpath -m "$2")" "${@:3}"
  rm "$pom"
}

# fetch_jars BOM DIRECTORY GROUP:ARTIFACT[:VERSION]...: the same, with each jar's group in its name.
fetch_jars() {
  local artifact
  for artifact in "${@:3}"; do dependency "$artifact"; done | fetch "$1" "$2" -Dmdep.prependGroupId
}
