#!/bin/bash
# Builds an image of the plugins that the lab's Trino lacks, in /plugins, and loads it.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$LAB_DIR/maven.bash"
version=${1:-} last_archive=476
case $version in
  434) recipe=from_conda ;;
  483) recipe=from_maven ;;
  *) die "no plugins for Trino '$version': choose 434 or 483" ;;
esac

from_conda() {
  conda_install "$PWD/env" --no-deps "trino-server=$version"
  cp -RL env/opt/trino-server/plugin/{postgresql,http-event-listener} "$plugins"
}

# rename_class JAR OLD NEW: points the jar's code at another class, whose name must be as long.
rename_class() (
  cd "$(mktemp -d -p .)"
  "$JAVA_HOME/bin/jar" --extract --file "$1" io
  find io -name '*.class' -exec env LC_ALL=C sed -i "s,$2,$3,g" {} +
  "$JAVA_HOME/bin/jar" --update --file "$1" io
)

# Maven Central has none of these plugins after its last server archive.
from_maven() {
  local spooling=$plugins/spooling-filesystem
  install_java
  maven copy -Dartifact="io.trino:trino-server:$last_archive:tar.gz" -DoutputDirectory=.
  tar -xf "trino-server-$last_archive.tar.gz" --strip-components 1

  # The archive's S3 client fails on the newer engine's tracing, so the libraries are this release's.
  fetch_jars "io.trino:trino-root:$version" "$spooling" \
    io.trino:trino-{filesystem-{s3,gcs,azure},plugin-toolkit} io.airlift:bootstrap io.azam.ulidj:ulidj
  cp plugin/spooling-filesystem/*trino-spooling-filesystem-*.jar "$spooling"
  rename_class "$spooling"/*trino-spooling-filesystem-"$last_archive".jar \
    io/trino/plugin/base/ClosingBinder io/airlift/bootstrap/ClosingBinder

  mv plugin/opa "$plugins"
  # The newer engine generates code in a plugin's class loader, and that code needs this library.
  cp "$spooling"/*jackson-module-blackbird*.jar "$plugins/opa"
}

build() {
  plugins=$PWD/root/plugins
  mkdir -p "$plugins" work
  (cd work && "$recipe")
  install -D /bin/busybox root/bin/sh
  ln -s sh root/bin/cp
  chmod -R a+rX root
  tar -C root --numeric-owner -cf layer.tar .
  rm -rf root work
  pack_image "lab.test/trino-plugins:$version" '{"User": "1000:1000", "Env": ["PATH=/bin"]}' layer.tar
}

"$LAB_DIR/tools.sh" >/dev/null
cached "images/trino-plugins-$version" build "$LAB_DIR"/{trino-plugins.sh,maven.bash}
if is_up; then "$LAB_DIR/load.sh" "$LAB_CACHE/images/trino-plugins-$version/image.tar"; fi
