#!/bin/bash
# Builds stand-ins for the official Druid, ZooKeeper and PostgreSQL images, and loads them.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../common.sh"
here=$LAB_DIR/druid

recipe() { "$here/$name.sh"; }

need_root
"$LAB_DIR/tools.sh" >/dev/null
name=java
cached images/java recipe "$here/java.sh"
for name in druid zookeeper postgres; do
  inputs=("$here/$name"*.sh)
  [[ $name == postgres ]] || inputs+=("$here"/java.{sh,bash} "$LAB_DIR/maven.bash")
  cached "images/$name" recipe "${inputs[@]}"
  if is_up; then "$LAB_DIR/load.sh" "$LAB_CACHE/images/$name/image.tar"; fi
done
