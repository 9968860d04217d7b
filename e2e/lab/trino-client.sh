#!/bin/bash
# Installs Trino's own command-line client and prints its path.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$LAB_DIR/maven.bash"
# The last release of the client on Maven Central.
version=476

build() {
  install_java
  maven copy -Dartifact="io.trino:trino-cli:$version:jar:executable" -DoutputDirectory=.
  mv trino-cli-*.jar cli.jar
  cp -RL "$JAVA_HOME" jdk
  rm -rf env jdk/{jmods,include,man,legal,lib/src.zip,lib/ct.sym}

  install /dev/stdin trino <<'END'
#!/bin/sh
here=$(dirname "$(realpath "$0")")
# Java decodes arguments and passwords by the locale. The last two flags keep its warnings off stderr.
LC_ALL=C.UTF-8 exec "$here/jdk/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx512m \
  --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -jar "$here/cli.jar" "$@"
END
}

cached trino-client build "$LAB_DIR"/{trino-client.sh,maven.bash}
echo "$LAB_CACHE/trino-client/trino"
