#!/bin/bash
# A worker's preStop hook. Trino does not drain on SIGTERM, so this asks it to, and waits.
# Trino exits when its tasks are done, which ends this script too.
call() { curl --silent --fail --noproxy '*' --max-time 10 --output /dev/null "$@"; }
worker=http://localhost:8080/v1/info/state

# The token goes through a pipe, to stay out of the list of processes.
printf 'X-Trino-Internal-Bearer: %s\n' "$INTERNAL_TOKEN" |
  call --header @- --header 'Content-Type: application/json' --request PUT --data '"SHUTTING_DOWN"' "$worker" ||
  exit 0 # It has not started, so it has no tasks.

# Tasks of a coordinator that has gone are not worth waiting for. One that is only slow is.
refusals=0
while [ "$refusals" -lt 5 ]; do
  call "$COORDINATOR_URL/v1/info"
  case $? in 6 | 7) refusals=$((refusals + 1)) ;; *) refusals=0 ;; esac
  sleep 1
done
