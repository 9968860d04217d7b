#!/bin/bash
# What both preStop hooks start with.
call() { curl --silent --fail --noproxy '*' --max-time 10 "$@"; }
# The token goes through a pipe, to stay out of the list of processes.
trino() { printf 'X-Trino-Internal-Bearer: %s\n' "$INTERNAL_TOKEN" | call --header @- "http://localhost:8080/$1" "${@:2}"; }
# Its port is closed, or it says that it is starting. A timeout or an error is what a busy Trino gives.
is_not_serving() {
  info=$(call http://localhost:8080/v1/info)
  (($? == 7)) || [[ $info =~ \"starting\":\ ?true ]]
}
# Before Trino runs, its launcher would ignore the kubelet's one signal, so this sends more.
end_launcher() {
  for _ in {1..60}; do kill 1 && sleep 1; done
  exit 0
}
