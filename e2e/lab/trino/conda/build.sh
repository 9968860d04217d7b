#!/bin/bash
# Takes Trino and its JDK from conda-forge.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../../common.sh"

# This release's launcher is a Python script.
"$LAB_DIR/trino/base.sh" --include=python3,python-is-python3

conda_install "$PWD/env" "trino-server=$1" openjdk=17
server=env/opt/trino-server
mkdir -p trino/plugin
cp -RL "$server"/{bin,lib} trino
cp -RL "$server"/plugin/{tpch,hive,iceberg,exchange-filesystem,exchange-hdfs,password-authenticators,resource-group-managers} trino/plugin
cp -RL env/lib/jvm jdk
rm -r env
