#!/bin/bash
# Ends the lab. Its processes, mounts and addresses all go with its first process; cgroups do not.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
need_outside down
# Without this file the directory is not the lab's to delete.
[[ -e $LAB_STATE/init.pid ]] || exit 0
need_root

is_down() { ! is_up; }

# All labs put their containers under k8s.io, so go by the ids in this lab's state.
remove_cgroups() {
  local task group
  shopt -s nullglob
  for task in "$LAB_STATE"/{,nodes/*/}containerd/io.containerd.runtime.v2.task/k8s.io/*; do
    for group in /sys/fs/cgroup/{,*/}k8s.io/"${task##*/}"; do
      [[ ! -d $group ]] || rmdir "$group" || return
    done
  done
  rmdir /sys/fs/cgroup/{,*/}k8s.io 2>/dev/null || true
}

if pid=$(live_pid "$LAB_STATE/init.pid"); then
  kill -KILL "$pid"
  wait_for 60 "the lab's processes to end" is_down
fi
wait_for 30 "the lab's cgroups to empty" remove_cgroups
[[ ${1:-} == --keep-state ]] || rm -rf --one-file-system "$LAB_STATE"
