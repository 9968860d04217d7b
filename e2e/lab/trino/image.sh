#!/bin/bash
# Builds a stand-in for the official Trino image, with its name, paths and user, and loads it.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../common.sh"
version=$1
case $version in
  434) recipe=$LAB_DIR/trino/conda ;;
  483) recipe=$LAB_DIR/trino/maven ;;
  *) die "no recipe for Trino '$version': choose 434 or 483" ;;
esac

build() {
  local java_home=/usr/lib/jvm/default
  # The recipe writes base.tar, and leaves a JDK in jdk/ and the server in trino/.
  "$recipe/build.sh" "$version"

  mkdir -p root/usr/lib/jvm root/etc/trino root/data/trino
  mv trino root/usr/lib/trino
  rm -rf jdk/{jmods,include,man,legal,lib/src.zip,lib/ct.sym}
  mv jdk "root$java_home"
  chmod -R a+rX root
  chown 1000:1000 root/etc/trino root/data/trino
  # Plugins share many jars.
  hardlink --quiet --ignore-time root/usr/lib/trino
  tar -C root --numeric-owner -cf trino.tar .
  rm -r root

  pack_image "docker.io/trinodb/trino:$version" '{
    "User": "trino:trino",
    "Env": ["JAVA_HOME='$java_home'", "PATH=/usr/sbin:/usr/bin:/sbin:/bin:'$java_home'/bin", "LANG=C.UTF-8"],
    "Cmd": ["/usr/lib/trino/bin/launcher", "run", "--etc-dir", "/etc/trino"]
  }' base.tar trino.tar
}

need_root
"$LAB_DIR/tools.sh" >/dev/null
cached "images/trino-$version" build "$LAB_DIR"/trino/*.sh "$recipe"/* "$LAB_DIR/maven.bash"
if is_up; then "$LAB_DIR/load.sh" "$LAB_CACHE/images/trino-$version/image.tar"; fi
