#!/bin/bash
# A MiddleManager's preStop hook. It takes no new task, and waits for those that it has.
call() { timeout 10 wget -qO- -Y off "$@"; }
worker=http://127.0.0.1:8091/druid/worker/v1

# A worker that refuses has not started, so it has no tasks.
call --post-data '' "$worker/disable" || exit 0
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
