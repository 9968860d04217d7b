#!/bin/bash
# Imports an image archive (OCI layout or docker-archive) into the node, which cannot pull.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
[[ -r $1 ]] || die "cannot read $1"
"$LAB_DIR/exec.sh" ctr --namespace k8s.io images import - <"$1" >&2
