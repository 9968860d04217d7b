#!/bin/bash
# Assembles PostgreSQL from Debian's packages, with the official image's name, paths and user.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../common.sh"
version=17

mmdebstrap --quiet --variant=extract --include="base-files,bash,coreutils,dash,libc-bin,util-linux,postgresql-$version" trixie root
# The JIT compiler is half of the size, and the server does without it.
rm -rf root/usr/lib/*/lib{LLVM,z3}* root/usr/lib/postgresql/*/lib/{bitcode,llvmjit*} root/usr/share/{doc,locale,man} root/dev/*

printf '%s\n' root:x:0:0::/root:/bin/bash postgres:x:999:999::/var/lib/postgresql:/bin/bash >root/etc/passwd
printf '%s\n' root:x:0: postgres:x:999: >root/etc/group
install -d -o 999 -g 999 -m 1777 root/run/postgresql root/var/lib/postgresql{,/data}
rm -r root/var/run && ln -s ../run root/var/run
install -D "$(dirname "$0")/postgres-entrypoint.sh" root/usr/local/bin/docker-entrypoint.sh
tar -C root --numeric-owner -cf layer.tar .
rm -r root

# The official image names no user either, so a pod must.
pack_image "docker.io/library/postgres:$version" '{
  "Env": ["PATH=/usr/lib/postgresql/'$version'/bin:/usr/local/bin:/usr/bin", "LANG=C.UTF-8", "PGDATA=/var/lib/postgresql/data"],
  "Entrypoint": ["docker-entrypoint.sh"],
  "Cmd": ["postgres"],
  "StopSignal": "SIGINT"
}' layer.tar
