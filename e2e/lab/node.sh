#!/bin/bash
# The lab's first process: sets up the new namespaces, then runs the daemons and reaps orphans.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
(($$ == 1)) || die "node.sh would change this machine's mounts and network: use 'lab up'"
source "$LAB_DIR/runtime.bash"
cd "$LAB_STATE"
export KUBECONFIG=$LAB_STATE/super-admin.conf
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
service_range=10.96.0.0/16

# The kubelet and containerd share volume mounts, and write to some fixed paths.
mount --make-rshared /
for dir in /run /var/lib/cni /var/lib/kubelet /var/log/containers; do
  mkdir -p "$dir" && mount -t tmpfs tmpfs "$dir"
done
echo "$LAB_STATE" >"$INSIDE_MARK"

# Tests resolve Service names as pods do. The file may be a link into the /run that is now hidden.
printf 'nameserver %s\nsearch svc.cluster.local cluster.local\n' "$NODE_IP" >resolv.conf
resolver=$(realpath -m /etc/resolv.conf)
[[ -e $resolver ]] || install -D /dev/null "$resolver"
mount --bind resolv.conf "$resolver"

ip link set lo up
# Left to itself a bridge borrows a port's address, which would change as pods come and go.
ip link add cni0 address 02:00:0a:f4:00:01 type bridge
ip address add "$NODE_IP/24" dev cni0
ip link set cni0 up promisc on
ip route add "$service_range" dev cni0

kubeadm=(--apiserver-advertise-address "$NODE_IP" --cert-dir "$PWD/pki" --kubernetes-version "$(kubeadm version -o short)")
kubeadm init phase certs all "${kubeadm[@]}" --service-cidr "$service_range"
kubeadm init phase kubeconfig super-admin "${kubeadm[@]}" --kubeconfig-dir "$PWD"

configure_runtime "$PWD" /run/containerd lab 10.244.0
cat >Corefile <<END
.:53 {
  bind $NODE_IP
  kubernetes cluster.local in-addr.arpa {
    kubeconfig "$KUBECONFIG" kubernetes-super-admin@kubernetes
    pods insecure
  }
}
END
touch configured

start() { "$@" >"log/$(basename "$1" .sh)" 2>&1 & }

start containerd --config containerd.toml
start etcd --data-dir etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:2380 \
  --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$NODE_IP" \
  --service-cluster-ip-range "$service_range" --authorization-mode Node,RBAC --client-ca-file pki/ca.crt \
  --tls-cert-file pki/apiserver.crt --tls-private-key-file pki/apiserver.key \
  --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file pki/sa.pub --service-account-signing-key-file pki/sa.key \
  --feature-gates MutatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true \
  --requestheader-client-ca-file pki/front-proxy-ca.crt --requestheader-username-headers X-Remote-User \
  --requestheader-group-headers X-Remote-Group --enable-aggregator-routing \
  --proxy-client-cert-file pki/front-proxy-client.crt --proxy-client-key-file pki/front-proxy-client.key \
  --kubelet-preferred-address-types InternalIP \
  --kubelet-client-certificate pki/apiserver-kubelet-client.crt --kubelet-client-key pki/apiserver-kubelet-client.key
MINIO_ROOT_USER=labadmin MINIO_ROOT_PASSWORD=labadmin123 MINIO_UPDATE=off MINIO_BROWSER=off \
  start minio server minio --address "$NODE_IP:9000" --certs-dir minio-certs

wait_for 120 "the API server" kubectl get --raw /readyz
start kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --root-ca-file pki/ca.crt \
  --service-account-private-key-file pki/sa.key --flex-volume-plugin-dir "$PWD/volume-plugins"
start kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false
start "$LAB_DIR/kubelet.sh" lab "$NODE_IP" "$PWD" /run/containerd
start kube-proxy "${PROXY_FLAGS[@]}" --hostname-override lab
start coredns -conf Corefile
wait
