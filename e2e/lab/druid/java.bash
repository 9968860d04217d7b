# Helpers for the recipes that build on java.sh.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
source "$(dirname "${BASH_SOURCE[0]}")/../maven.bash"
base=$LAB_CACHE/images/java
export JAVA_HOME=$base/env/lib/jvm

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
