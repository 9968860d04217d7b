#!/bin/bash
# A worker's preStop hook. Trino does not drain on SIGTERM, so this asks it to, and waits.
# Trino exits when its tasks are done, which ends this script too.
is_idle() { tasks=$(trino 'v1/task?summarize') && ! [[ $tasks =~ \"state\":\ ?\"(PLANNED|RUNNING|FLUSHING)\" ]]; }

told='' refusals=0 idle=true
while ((refusals < 5)); do
  if [[ $told ]]; then
    # Trino waits out its grace period twice. A worker that was idle all through the first need not.
    $idle && is_idle || idle=false
    if $idle && ((SECONDS - told > SHUTDOWN_GRACE_SECONDS)); then exit 0; fi
  elif trino v1/info/state --request PUT --header 'Content-Type: application/json' --data '"SHUTTING_DOWN"'; then
    told=$SECONDS
  elif is_not_serving; then
    end_launcher
  fi
  # Tasks of a coordinator that has gone are not worth waiting for. One that is only slow is.
  call --output /dev/null "$COORDINATOR_URL/v1/info"
  case $? in 6 | 7) refusals=$((refusals + 1)) ;; *) refusals=0 ;; esac
  sleep 1
done
