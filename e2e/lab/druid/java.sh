#!/bin/bash
# Writes base.tar, which like Druid's distroless base has only Java, busybox and bash, and leaves the JDK in env/.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../common.sh"

mmdebstrap --quiet --variant=extract --include=bash-static,busybox-static,libstdc++6,zlib1g bookworm debian
# The official image of Druid 27 has this release.
conda_install "$PWD/env" openjdk=11

mkdir -p root/{bin,busybox,etc,usr/bin,usr/lib/jvm}
mkdir -m 1777 root/tmp
(cd debian && cp -a --parents lib* usr/lib/*-linux-gnu ../root)
cp debian/bin/bash-static root/bin/bash
cp debian/bin/busybox root/busybox
chroot root /busybox/busybox --install -s /bin

cp -RL env/lib/jvm root/usr/lib/jvm/default
rm -rf root/usr/lib/jvm/default/{jmods,include,man,legal,lib/src.zip,lib/ct.sym}
ln -s ../lib/jvm/default/bin/java root/usr/bin
chmod -R a+rX root
tar -C root --numeric-owner -cf base.tar .
rm -r root debian
