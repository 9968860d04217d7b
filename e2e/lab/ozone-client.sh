#!/bin/bash
# Builds and loads a stand-in for the apache/ozone image: a shell, and the client jars where that has them.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

install -D /bin/busybox root/bin/sh
ln -s sh root/bin/cp
for jar in "$LAB_CACHE"/stores/ozone/client-jars/*.jar; do
  name=$(basename "$jar")
  install -D -m 644 "$jar" "root/opt/hadoop/share/ozone/lib/${name#org.apache.hadoop.}"
done
tar -C root -cf layer.tar .
pack_image lab.test/ozone-client:1 '{"Env": ["PATH=/bin"]}' layer.tar
"$LAB_DIR/load.sh" image.tar
