#!/bin/bash
# store.sh start|stop NAME: runs stores/NAME.sh inside the lab, as a process group of its own.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
action=$1 name=$2
script=$LAB_DIR/stores/$name.sh dir=$LAB_STATE/stores/$name
[[ $name != */* && -x $script ]] || die "no store named '$name' in $LAB_DIR/stores"
is_up || die "not up (state: $LAB_STATE): run 'lab up'"

if [[ ${3:-} != installed ]]; then
  # Installing may need the network; the rest needs the lab's pids.
  [[ $action == stop ]] || "$script" install >&2
  exec "$LAB_DIR/exec.sh" "$0" "$action" "$name" installed
fi

mkdir -p "$dir"
exec 9>"$dir.lock"
flock 9

# The leader may end before its group does, and the kernel keeps the number reserved until then.
is_running() { [[ -s $dir.group ]] && kill -0 -- "-$(<"$dir.group")" 2>/dev/null; }
is_stopped() { ! is_running; }
is_settled() { is_stopped || timeout 60 "$script" ready "$NODE_IP" "$dir" 9>&-; }

if [[ $action == stop ]]; then
  if is_running; then kill -KILL -- "-$(<"$dir.group")"; fi
  wait_for 30 "$name to stop" is_stopped
  rm -f "$dir.group"
  exit
fi

if is_stopped; then
  setsid "$script" run "$NODE_IP" "$dir" </dev/null >>"$LAB_STATE/log/store-$name" 2>&1 9>&- &
  echo $! >"$dir.group"
  wait_for 5 "$name to start" is_running
fi
wait_for 300 "$name to be ready" is_settled
is_running || die "$name ended: see $LAB_STATE/log/store-$name"
