#!/bin/bash
# Runs each named stage of the Makefile, goes on after one that fails, and ends with a table.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
table='' status=0
for stage; do
  SECONDS=0 result=passed
  make "$stage" || { result=FAILED status=1; }
  table+=$(printf '%-20s %-7s %3d min' "$stage" "$result" $(((SECONDS + 30) / 60)))$'\n'
done
printf '\n%s' "$table"
exit "$status"
