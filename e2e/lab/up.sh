#!/bin/bash
# Starts the node in namespaces of its own and returns when pods can run.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
need_root
if is_up; then die "already up, with its state in $LAB_STATE"; fi
need_outside up

tools=$("$LAB_DIR/tools.sh")
# Without it, a pod's replies through a Service would skip NAT on the bridge.
[[ -d /proc/sys/net/bridge ]] || PATH=$PATH:/usr/sbin modprobe br_netfilter || die "the lab needs the kernel module br_netfilter"
pause=$("$LAB_DIR/pause.sh")
"$LAB_DIR/down.sh"
mkdir -p "$LAB_STATE"
[[ -z $(ls -A "$LAB_STATE") ]] || die "$LAB_STATE holds files that are not the lab's: choose another LAB_STATE"
touch "$LAB_STATE/init.pid"
mkdir "$LAB_STATE/log"

# A failed start leaves its logs but no process.
trap '"$LAB_DIR/down.sh" --keep-state' EXIT
PATH=$tools:$PATH:/usr/sbin:/sbin setsid unshare --net --mount --pid --fork --kill-child --mount-proc \
  "$LAB_DIR/node.sh" </dev/null >"$LAB_STATE/log/node" 2>&1 &
wait_for 10 "the namespaces" pgrep -P $!
process_id "$(pgrep -P $!)" >"$LAB_STATE/init.pid"
wait_for 30 "the node's configuration" test -e "$LAB_STATE/configured"

inside() { "$LAB_DIR/exec.sh" "$@"; }
node_takes_pods() {
  local state
  state=$(inside kubectl get node lab -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}')
  [[ $state == True ]]
}

wait_for 60 containerd inside ctr version
"$LAB_DIR/load.sh" "$pause"
wait_for 120 "the API server" inside kubectl get --raw /readyz
inside "$LAB_DIR/volumes.sh"
wait_for 120 "the node" node_takes_pods
wait_for 60 "the controllers" inside kubectl get serviceaccount default
wait_for 60 DNS inside getent hosts kubernetes.default.svc.cluster.local.
wait_for 60 Services inside curl -fsS -m 2 --cacert "$LAB_STATE/pki/ca.crt" https://10.96.0.1/readyz
wait_for 60 MinIO inside curl -fsS -m 2 "http://$NODE_IP:9000/minio/health/cluster"
trap - EXIT
say "up, with its state in $LAB_STATE"
