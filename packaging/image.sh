#!/bin/bash
# Packs a static binary and the public CA certificates as an image archive, with no Docker.
# The archive is an OCI layout that `docker load` also reads.
set -euo pipefail
[ $# = 3 ] || { echo "usage: $0 BINARY NAME:TAG ARCHIVE" >&2 && exit 2; }
binary=$1 name=$2 archive=$3
certificates=${CA_CERTIFICATES:-/etc/ssl/certs/ca-certificates.crt}
[ -r "$certificates" ] || { echo "no $certificates: set CA_CERTIFICATES to a PEM bundle" >&2 && exit 1; }
# The start of an ELF file, and its field for the machine.
case $(od -An -tx1 -N19 -w19 "$binary") in
  " 7f 45 4c 46 "*" 3e") architecture=amd64 ;;
  " 7f 45 4c 46 "*" b7") architecture=arm64 ;;
  *) echo "$binary is not a Linux program for amd64 or arm64" >&2 && exit 1 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/layout/blobs/sha256" "$(dirname "$archive")"

pack() { tar -C "$1" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u+rw,go=rX -cf - "${@:2}"; }
digest() { sha256sum "$work/$1" | cut -d' ' -f1; }
# Stores a file as a blob, and prints the fields of its descriptor.
blob() {
  cp "$work/$1" "$work/layout/blobs/sha256/$(digest "$1")"
  printf '"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%s","size":%s' "$2" "$(digest "$1")" "$(stat -c%s "$work/$1")"
}

install -D "$binary" "$work/root/querycluster"
install -D -m 644 "$certificates" "$work/root/etc/ssl/certs/ca-certificates.crt"
pack "$work/root" querycluster etc >"$work/layer.tar"
gzip -n "-${GZIP_LEVEL:-6}" <"$work/layer.tar" >"$work/layer"

cat >"$work/config" <<END
{"architecture":"$architecture","os":"linux","config":{"User":"1000:1000","Entrypoint":["/querycluster"]},
"rootfs":{"type":"layers","diff_ids":["sha256:$(digest layer.tar)"]}}
END
cat >"$work/manifest" <<END
{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json",
"config":{$(blob config config.v1+json)},"layers":[{$(blob layer layer.v1.tar+gzip)}]}
END
cat >"$work/layout/index.json" <<END
{"schemaVersion":2,"manifests":[{$(blob manifest manifest.v1+json),
"annotations":{"org.opencontainers.image.ref.name":"${name##*:}","io.containerd.image.name":"$name"}}]}
END
cat >"$work/layout/manifest.json" <<END
[{"Config":"blobs/sha256/$(digest config)","RepoTags":["$name"],"Layers":["blobs/sha256/$(digest layer)"]}]
END
echo '{"imageLayoutVersion":"1.0.0"}' >"$work/layout/oci-layout"
pack "$work/layout" oci-layout index.json manifest.json blobs >"$archive"
echo "$archive holds $name ($(du -h "$archive" | cut -f1))"
