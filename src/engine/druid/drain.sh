#!/bin/bash
# A MiddleManager's preStop hook. It takes no new task, and waits for those that it has.
call() { timeout 10 wget -qO- -Y off "$@"; }
worker=http://127.0.0.1:8091/druid/worker/v1

until call --post-data '' "$worker/disable"; do
  # A worker whose port is closed has no tasks. A timeout or an error is what a busy one gives.
  (: </dev/tcp/127.0.0.1/8091) 2>/dev/null || exit 0
  sleep 1
done
# A task may be on its way already.
sleep 3

answered=$SECONDS
until [[ $(call "$worker/tasks") == '[]' ]]; do
  # Tasks outlive a restart of the Overlord, but cannot finish without one.
  if call "$COORDINATOR_URL/status/health"; then answered=$SECONDS; fi
  ((SECONDS - answered < 90)) || exit 0
  sleep 1
done
# The Overlord must hear how the last task ended.
sleep 3
