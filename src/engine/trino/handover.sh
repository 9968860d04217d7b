#!/bin/bash
# A coordinator's preStop hook. It waits until the gateway has no more use for it, and its queries have ended.
counter=trino_execution_name_QueryManager_
count() { [[ $metrics =~ $counter$1(\{[^}]*\})?\ ([0-9][0-9.E]*) ]] && printf %.0f "${BASH_REMATCH[2]}"; }
is_idle() {
  metrics=$(trino metrics --get --data "name[]=${counter}SubmittedQueries" --data "name[]=${counter}CompletedQueries") &&
    submitted=$(count SubmittedQueries) && completed=$(count CompletedQueries) && ((submitted <= completed))
}

refusals=0
while ((refusals < 5)); do
  if is_not_serving; then end_launcher; fi
  answer=$(call "$GATEWAY_URL/release/$POD_NAME")
  # With no gateway, as when the cluster is stopped, no client is left.
  case $? in 6 | 7) refusals=$((refusals + 1)) ;; *) refusals=0 ;; esac
  if [[ $answer == '"now"' ]] || { [[ $answer == '"when-idle"' ]] && is_idle; }; then exit 0; fi
  sleep 1
done
