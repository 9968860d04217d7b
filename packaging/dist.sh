#!/bin/bash
# Gathers a release in OUT_DIR, from the binary and the archive that `make image` has built.
set -euo pipefail
die() { echo "$0: $*" >&2 && exit 1; }
[ $# = 2 ] || { echo "usage: $0 NAME:TAG OUT_DIR" >&2 && exit 2; }
[[ $1 =~ ^([A-Za-z0-9._:/-]+):([A-Za-z0-9._-]+)$ ]] || die "$1 is not an image's NAME:TAG"
repository=${BASH_REMATCH[1]} tag=${BASH_REMATCH[2]} out=$2
root=$(realpath "$(dirname "$0")/..")
binary=${QUERYCLUSTER:-$root/dist/querycluster}
archive=${QUERYCLUSTER_ARCHIVE:-$root/dist/querycluster-image.tar}
schema=$root/schemas/querycluster.schema.json
[[ -f $binary && -f $archive ]] || die "$binary or $archive is missing: run make image"
[[ -f $schema ]] || die "$schema is missing: run make generate"
helm=$(command -v helm) || helm=$("$root/e2e/lab/tools.sh")/helm

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/release" "$out"

# The packaged chart defaults to this image, so that it agrees with install.yaml.
cp -r "$root/charts/querycluster-operator" "$work/chart"
sed -i -e "s|^  repository: .*|  repository: \"$repository\"|" -e "s|^  tag: .*|  tag: \"$tag\"|" "$work/chart/values.yaml"
"$helm" package "$work/chart" --destination "$work/release" >/dev/null

{
  cat <<END
apiVersion: v1
kind: Namespace
metadata:
  name: querycluster
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
END
  cat "$root/crds/queryclusters.yaml"
  "$helm" template querycluster "$work/chart" --namespace querycluster --kube-version 1.31.0 --set crds.install=false |
    sed -e '/^# Source: /d' -e '\|^ *app.kubernetes.io/managed-by: Helm$|d'
} >"$work/release/install.yaml"

cp "$binary" "$work/release/querycluster"
cp "$archive" "$work/release/querycluster-image.tar"
cp "$schema" "$work/release"
(cd "$work/release" && sha256sum -- *) >"$work/SHA256SUMS"
ln -s querycluster "$work/release/kubectl-querycluster"
ln -s querycluster "$work/release/kubectl_complete-querycluster"

mv -f "$work"/release/* "$work/SHA256SUMS" "$out"
echo "$out holds the release of $repository:$tag"
