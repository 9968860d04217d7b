#!/bin/bash
# Installs the programs that check the chart, the examples and the crates, and prints their directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# conda-forge's Prometheus lacks promtool. Debian 12 has it in the server's package, and later releases on its own.
download_promtool() { apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus; }

install_checkers() {
  mkdir bin lib
  download_promtool || { apt-get -qq update || true; download_promtool; }
  # Unpacked, since installing the package would start a server.
  dpkg-deb --fsys-tarfile prom*.deb | tar -x --strip-components 2 ./usr/bin/promtool
  rm prom*.deb

  # Lua 5.1 is the dialect of Argo CD.
  conda_install "$PWD/env" kubernetes-helm=3.19.0 lua=5.1.5 cargo-deny=0.19.0 actionlint
  go_install github.com/yannh/kubeconform/cmd/kubeconform@v0.8.0
  # Renamed, so that it can share a PATH with Helm 4.
  mv env/bin/helm bin/helm3
  # These programs find their libraries by relative paths, so they survive a move.
  mv env/bin/{lua,cargo-deny,actionlint} bin
  mv env/lib/*.so* lib
  rm -rf env
}

command -v apt-get >/dev/null || die "apt-get is missing: the checkers need Debian or a derivative"
cached checkers install_checkers "$LAB_DIR/checkers.sh"
echo "$LAB_CACHE/checkers/bin"
