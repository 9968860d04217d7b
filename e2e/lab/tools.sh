#!/bin/bash
# Installs what the lab runs on and prints the directory of the conda-forge tools.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

install_debian_packages() {
  local package missing=()
  command -v apt-get >/dev/null || die "apt-get is missing: the lab needs Debian or a derivative"
  for package in build-essential busybox-static ca-certificates conntrack containerd containernetworking-plugins curl \
    debian-archive-keyring iproute2 ipset iptables kmod mmdebstrap nftables openssl procps runc time; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  need_root
  need_outside "installing ${missing[*]}"
  say "installing ${missing[*]}"
  # One unreachable third-party source must not stop us: the install below has the last word.
  apt-get -qq update || true
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 --no-install-recommends --no-remove install "${missing[@]}" ||
    die "cannot install ${missing[*]} without removing something, such as Docker's containerd.io"
}

install_conda_tools() {
  conda_install "$PWD/env" kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm \
    etcd minio-server coredns s5cmd shellcheck
  # These programs find their libraries by relative paths, so they survive a move.
  mv env/* .
  rm -r env
}

[[ $(uname -s) == Linux ]] || die "the lab needs Linux"
need micromamba
install_debian_packages >&2
cached tools install_conda_tools "$LAB_DIR/tools.sh"
echo "$LAB_CACHE/tools/bin"
