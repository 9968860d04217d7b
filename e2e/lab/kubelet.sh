#!/bin/bash
# kubelet.sh NODE ADDRESS DIRECTORY RUN_DIRECTORY FLAG...
# Runs a kubelet with a private view of /proc and /sys. Pods still see the real machine.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
is_inside || die "kubelet.sh is a part of 'lab up'"
[[ ${1:-} == unshared ]] || exec unshare --mount --propagation unchanged "$0" unshared "$@"
node=$2 address=$3 run=$5
cd "$4"
mount --make-rslave /proc
mount --make-rslave /sys
# Each kubelet has sockets at a fixed path there.
mount --make-rslave /var/lib/kubelet
mount -t tmpfs tmpfs /var/lib/kubelet

# overlay PATH: the kubelet reads standard input's text at PATH.
overlay() {
  local copy=$run-view${1//\//-}
  cat >"$copy"
  [[ ! -e $1 ]] || mount --bind "$copy" "$1"
}

# The kubelet would otherwise write these values, which hold for the whole machine.
overlay /proc/sys/vm/overcommit_memory <<<1
overlay /proc/sys/vm/panic_on_oom <<<0
overlay /proc/sys/kernel/panic <<<10
overlay /proc/sys/kernel/panic_on_oops <<<1
overlay /proc/sys/kernel/keys/root_maxkeys <<<1000000
overlay /proc/sys/kernel/keys/root_maxbytes <<<25000000

# Advertise 64 CPUs and 512 GiB, so that pods with production requests fit on a small machine.
sed "s/^MemTotal:.*/MemTotal: $((512 * 1024 * 1024)) kB/" /proc/meminfo | overlay /proc/meminfo
mount -t tmpfs tmpfs /sys/devices/system
mkdir -p /sys/devices/system/cpu/cpu{0..63}/topology
echo 0-63 >/sys/devices/system/cpu/online
for cpu in {0..63}; do
  echo "$cpu" >"/sys/devices/system/cpu/cpu$cpu/topology/core_id"
  echo 0 >"/sys/devices/system/cpu/cpu$cpu/topology/physical_package_id"
done

cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: "$LAB_STATE/pki/ca.crt"}
  webhook: {enabled: false}
  anonymous: {enabled: false}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix://$run/containerd.sock
clusterDNS: [$NODE_IP]
clusterDomain: cluster.local
resolvConf: ""
podLogsDir: "$PWD/log/pods"
volumePluginDir: "$PWD/volume-plugins"
# The machine is not the kubelet's to manage.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
# Without pod cgroups, the kubelet can crash in its code for resizing when a container is killed.
featureGates: {KubeletInUserNamespace: true, InPlacePodVerticalScaling: false}
# An image that is collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
END
exec kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --root-dir "$PWD/kubelet" \
  --cert-dir "$PWD/kubelet-pki" --hostname-override "$node" --node-ip "$address" \
  --node-labels "topology.kubernetes.io/zone=$node" "${@:6}"
