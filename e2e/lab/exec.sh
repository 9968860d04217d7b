#!/bin/bash
# Runs a command inside the lab, in the caller's directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

export KUBECONFIG=$LAB_STATE/super-admin.conf PATH=$LAB_CACHE/tools/bin:$PATH:/usr/sbin
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
if is_inside; then exec "$@"; fi

need_root
pid=$(live_pid "$LAB_STATE/init.pid") || die "not up (state: $LAB_STATE): run 'lab up'"
# nsenter's own --wd would leave the command in a directory of the outer mount namespace.
exec nsenter --target "$pid" --net --mount --pid env --chdir "$PWD" -- "$@"
