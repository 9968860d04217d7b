# What every node of the lab runs pods with.
# shellcheck shell=bash disable=SC2034

# The zeros keep kube-proxy from changing the machine's settings.
PROXY_FLAGS=(--kubeconfig "$LAB_STATE/super-admin.conf" --cluster-cidr 10.244.0.0/16 --oom-score-adj 0
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0)

# configure_runtime DIRECTORY RUN_DIRECTORY NODE PREFIX: for a node whose pods have the addresses PREFIX.0/24.
configure_runtime() {
  mkdir -p "$1/cni"
  cat >"$1/containerd.toml" <<END
version = 2
root = "$1/containerd"
state = "$2"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc = { address = "$2/containerd.sock" }
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
# Root in a sandbox may lack the capabilities for these two.
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$1/cni" }
END
  cat >"$1/cni/lab.conflist" <<END
{"cniVersion": "1.0.0", "name": "$3", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "ranges": [[{"subnet": "$4.0/24", "gateway": "$4.1"}]]}
}]}
END
}
