#!/bin/bash
# A worker's preStop hook. Trino does not drain on SIGTERM, so this asks it to, and waits.
# Trino exits when its tasks are done, which ends this script too.
call() { curl --silent --fail --noproxy '*' --max-time 10 "$@"; }
# The token goes through a pipe, to stay out of the list of processes.
worker() { printf 'X-Trino-Internal-Bearer: %s\n' "$INTERNAL_TOKEN" | call --header @- "http://localhost:8080/v1/$1" "${@:2}"; }
is_idle() { tasks=$(worker 'task?summarize') && ! [[ $tasks =~ \"state\":\ ?\"(PLANNED|RUNNING|FLUSHING)\" ]]; }
# Its port is closed, or it says that it is starting. A timeout or an error is what a busy worker gives.
is_not_serving() {
  info=$(call http://localhost:8080/v1/info)
  (($? == 7)) || [[ $info =~ \"starting\":\ ?true ]]
}

told='' refusals=0 idle=true
while ((refusals < 5)); do
  if [[ $told ]]; then
    # Trino waits out its grace period twice. A worker that was idle all through the first need not.
    $idle && is_idle || idle=false
    if $idle && ((SECONDS - told > SHUTDOWN_GRACE_SECONDS)); then exit 0; fi
  elif worker info/state --request PUT --header 'Content-Type: application/json' --data '"SHUTTING_DOWN"'; then
    told=$SECONDS
  elif is_not_serving; then
    # It has no tasks. Its launcher would ignore the kubelet's one signal, so this sends more.
    for _ in {1..60}; do kill 1 && sleep 1; done
    exit 0
  fi
  # Tasks of a coordinator that has gone are not worth waiting for. One that is only slow is.
  call --output /dev/null "$COORDINATOR_URL/v1/info"
  case $? in 6 | 7) refusals=$((refusals + 1)) ;; *) refusals=0 ;; esac
  sleep 1
done
