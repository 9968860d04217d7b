#!/bin/bash
# Adds the node lab-NUMBER, in a network namespace of its own, and imports these image archives.
# It is tainted, so that only a test that asks for several nodes gets them.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$LAB_DIR/runtime.bash"
is_inside || exec "$LAB_DIR/exec.sh" "$0" "$@"
[[ ${1:-} == [2-9] ]] || die "give the node a number from 2 to 9"
node=lab-$1 link=10.245.$1 pods=10.244.$1
home=$LAB_STATE/nodes/$node run=/run/containerd-$node

there() { nsenter "--net=/run/netns/$node" "$@"; }
start() { there setsid --fork "$@" </dev/null >"$home/log/$(basename "$1" .sh)" 2>&1; }

if [[ ! -d $home ]]; then
  mkdir -p "$home/log"
  ip netns add "$node"
  ip link add "$node" type veth peer name uplink netns "$node"
  ip address add "$link.1/24" dev "$node"
  ip link set "$node" up
  ip route add "$pods.0/24" via "$link.2"
  there ip address add "$link.2/24" dev uplink
  there ip link set lo up
  there ip link set uplink up
  there ip route add default via "$link.1"
  there ip link add cni0 address "02:00:0a:f4:0$1:01" type bridge
  there ip link set cni0 up promisc on

  configure_runtime "$home" "$run" "$node" "$pods"
  start containerd --config "$home/containerd.toml"
  start "$LAB_DIR/kubelet.sh" "$node" "$link.2" "$home" "$run" --register-with-taints lab.test/extra:NoSchedule
  start kube-proxy "${PROXY_FLAGS[@]}" --hostname-override "$node"
  wait_for 60 containerd ctr --address "$run/containerd.sock" version
fi

for archive in "$("$LAB_DIR/pause.sh")" "${@:2}"; do
  ctr --address "$run/containerd.sock" --namespace k8s.io images import - <"$archive" >&2
done
wait_for 120 "the node" kubectl wait "node/$node" --for condition=Ready
