# A store script sets `version`, defines `build`, `serve` and `probe`, then calls `main "$@"`.
#
#   NAME.sh install        fill the cache; the only command that needs a network
#   NAME.sh run IP DIR     serve on IP in the foreground, with fresh state in DIR
#   NAME.sh ready IP DIR   exit 0 once the store takes writes
set -euo pipefail

name=$(basename "$0" .sh)
home=${LAB_CACHE:-$HOME/.cache/querycluster}/stores/$name
declare version

die() {
  echo "$name: $*" >&2
  exit 1
}

conda_env() {
  micromamba create --yes --quiet --prefix "$home/env" --override-channels -c conda-forge "$@"
}

http() {
  curl --silent --fail --noproxy '*' --max-time 20 "$@"
}

# Runs a command in the background with its output in DIR/NAME.log, until `run` ends.
daemon() {
  "${@:2}" >"$dir/$1.log" 2>&1 &
}

# Like `daemon`, for a set-up command that has to finish first.
step() {
  daemon "$@"
  wait $! || die "$1 failed; see $dir/$1.log"
}

# Usage: await PID COMMAND...
# Retries the command for as long as that daemon lives.
await() {
  until "${@:2}" 2>/dev/null; do
    kill -0 "$1" 2>/dev/null || die "a daemon exited; see $dir/*.log"
    sleep 0.5
  done
}

# Half a store is no use, so the first daemon to exit ends the rest.
supervise() {
  wait -n || true
  die "a daemon exited; see $dir/*.log"
}

# The state is disposable, so there is no reason to wait for a clean shutdown.
stop_daemons() {
  jobs -p | xargs -r kill -KILL 2>/dev/null || true
  wait 2>/dev/null
}

# A changed recipe must not reuse what an older one built.
recipe() {
  { echo "$version" && declare -f build; } | sha256sum
}

installed() {
  [[ $(cat "$home/.complete" 2>/dev/null) == "$(recipe)" ]]
}

# Conda environments cannot be moved, so this builds in place and marks the result last.
install_store() {
  mkdir -p "$(dirname "$home")"
  exec 9>"$home.lock"
  flock 9
  installed && return
  trap 'installed || rm -rf "$home"' EXIT
  rm -rf "$home"
  mkdir "$home"
  build
  recipe >"$home/.complete"
}

# shellcheck disable=SC2034 # The store script reads ip.
main() {
  case ${1:-}:$# in
    install:1) install_store ;;
    run:3)
      installed || die "not installed; run: $0 install"
      ip=$2 dir=$(realpath -m "$3")
      # Only `state` is wiped, because DIR may hold the caller's files too.
      rm -rf "${dir:?}/state"
      mkdir -p "$dir/state"
      cd "$dir/state"
      trap stop_daemons EXIT
      trap 'exit 143' INT TERM
      serve
      ;;
    ready:3)
      ip=$2 dir=$(realpath -m "$3")
      probe >/dev/null
      ;;
    *) die "usage: $0 install | run IP DIR | ready IP DIR" ;;
  esac
}
