#!/bin/bash
# Builds the sandbox image that every pod needs and prints its path. It also has busybox's commands.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

build() {
  local applet
  install -D /bin/busybox root/bin/busybox
  for applet in $(/bin/busybox --list); do
    [[ -e root/bin/$applet ]] || ln -s busybox "root/bin/$applet"
  done
  tar -C root -cf layer.tar .
  rm -r root
  pack_image "$PAUSE_IMAGE" '{"Env": ["PATH=/bin"], "Cmd": ["/bin/sleep", "2147483647"]}' layer.tar
}

cached images/pause build "$LAB_DIR/pause.sh"
echo "$LAB_CACHE/images/pause/image.tar"
