# Settings and helpers for the lab's scripts, which source this file.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
shopt -s inherit_errexit

LAB_DIR=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
LAB_CACHE=$(realpath -m "${LAB_CACHE:-$HOME/.cache/querycluster}")
LAB_STATE=$(realpath -m "${LAB_STATE:-$LAB_CACHE/run}")
export LAB_CACHE LAB_STATE AWS_EC2_METADATA_DISABLED=true

NODE_IP=10.244.0.1
PAUSE_IMAGE=lab.test/pause:1
# Only the lab's own /run has this file. It holds the state's path.
INSIDE_MARK=/run/querycluster-lab

say() { echo "lab: $*" >&2; }
die() { say "$@" && exit 1; }
need() { command -v "$1" >/dev/null || die "$1 is missing: install it and try again"; }

need_root() {
  [[ $(uname -s) == Linux ]] || die "the lab needs Linux"
  ((EUID == 0)) || die "the lab needs root"
}

is_inside() { [[ -f $INSIDE_MARK && $(<"$INSIDE_MARK") == "$LAB_STATE" ]]; }
need_outside() { [[ ! -f $INSIDE_MARK ]] || die "$1 only works outside the lab"; }

# A pid with its start time, because pids are reused. Fails if the process has ended.
process_id() {
  local stat
  { stat=$(<"/proc/$1/stat"); } 2>/dev/null || return 1
  read -ra stat <<<"${stat##*) }"
  [[ ${stat[0]} != Z ]] && echo "$1 ${stat[19]}"
}

# Prints the pid in a file that process_id wrote, if that process still runs.
live_pid() {
  local pid started
  [[ -s $1 ]] && read -r pid started <"$1" && [[ $(process_id "$pid") == "$pid $started" ]] && echo "$pid"
}

is_up() { is_inside || live_pid "$LAB_STATE/init.pid" >/dev/null; }

# wait_for SECONDS WHAT CMD...
wait_for() {
  local limit=$1 what=$2 start=$SECONDS output
  until output=$("${@:3}" 2>&1); do
    ((SECONDS - start < limit)) || die "waited $limit s for $what; logs are in $LAB_STATE/log${output:+$'\n'$output}"
    sleep 0.3
  done
}

# cached NAME FUNCTION FILE...: fills $LAB_CACHE/NAME by running FUNCTION in an empty directory,
# unless it was built from the same FILEs. The final rename keeps half-built entries out of sight.
cached() (
  entry=$LAB_CACHE/$1
  key=$(cat "${@:3}" | sha256sum)
  mkdir -p "$(dirname "$entry")"
  exec 9>"$entry.lock"
  flock 9
  if [[ -f $entry/.key && $(<"$entry/.key") == "$key" ]]; then exit; fi

  need_outside "building $1, which may download,"
  say "building $1"
  partial=$entry.partial
  trap 'rm -rf --one-file-system "$partial"' EXIT
  rm -rf --one-file-system "$partial"
  mkdir "$partial"
  cd "$partial"
  "$2" >&2 9>&-
  echo "$key" >"$partial/.key"
  rm -rf "$entry"
  mv "$partial" "$entry"
)

# conda_install PREFIX PACKAGE...
conda_install() {
  need micromamba
  micromamba create --yes --quiet --override-channels -c conda-forge -p "$@"
}

# go_install PACKAGE...: builds programs into bin/. Unoptimized, they build sooner, and the lab gives them little to do.
go_install() { CGO_ENABLED=0 GOBIN=$PWD/bin go install -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' "$@"; }

# pack_image NAME CONFIG_JSON LAYER_TAR...: writes image.tar, a docker-archive, and deletes the layers.
pack_image() {
  local name=$1 config=$2 layer digests='' files=''
  shift 2
  for layer; do
    digests+=",\"sha256:$(sha256sum "$layer" | cut -d' ' -f1)\""
    files+=",\"$layer\""
  done
  printf '{"architecture": "%s", "os": "linux", "config": %s, "rootfs": {"type": "layers", "diff_ids": [%s]}}' \
    "$(dpkg --print-architecture)" "$config" "${digests#,}" >config.json
  printf '[{"Config": "config.json", "RepoTags": ["%s"], "Layers": [%s]}]' "$name" "${files#,}" >manifest.json
  tar --remove-files -cf image.tar manifest.json config.json "$@"
}
