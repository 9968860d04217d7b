#!/bin/bash
# Writes base.tar: a small Debian with the user trino. Arguments go to mmdebstrap.
set -euo pipefail

# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root directory as $1.
mmdebstrap --quiet --variant=essential --include=curl,libstdc++6,zlib1g \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='echo trino:x:1000:1000::/home/trino:/bin/bash >>"$1/etc/passwd"' \
  --customize-hook='echo trino:x:1000: >>"$1/etc/group"' \
  "$@" bookworm base.tar
