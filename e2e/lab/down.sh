#!/bin/bash
# Ends the lab. Its processes, mounts and addresses all go with its first process; cgroups do not.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
need_outside down
# Without this file the directory is not the lab's to delete.
[[ -e $LAB_STATE/init.pid ]] || exit 0
need_root

is_down() { ! is_up; }
remove_cgroups() {
  local group
  for group in /sys/fs/cgroup/{,*/}"$CGROUP"; do
    [[ ! -d $group ]] || find "$group" -depth -type d -delete || return
  done
}

if pid=$(live_pid "$LAB_STATE/init.pid"); then
  kill -KILL "$pid"
  wait_for 60 "the lab's processes to end" is_down
fi
wait_for 30 "the lab's cgroups to empty" remove_cgroups
[[ ${1:-} == --keep-state ]] || rm -rf --one-file-system "$LAB_STATE"
