#!/usr/bin/env bash
# HDFS: a NameNode on port 8020 (WebHDFS on 9870) and a DataNode. Client files go to DIR/client.
# shellcheck source-path=SCRIPTDIR source=jvm.bash
. "$(dirname "$0")/jvm.bash"

version=3.5.0

build() {
  install_jdk
  fetch_jars '' "$home/jars" org.apache.hadoop:hadoop-{common,hdfs,hdfs-client}:"$version"
}

serve() {
  local core=("fs.defaultFS=hdfs://$ip:8020" hadoop.security.authentication=simple)
  local server=org.apache.hadoop.hdfs.server
  prepare_jvm
  # The jar lacks the web pages, and the daemons insist on these directories.
  mkdir -p conf/webapps/{hdfs,datanode,static}
  site "$dir/client/core-site.xml" "${core[@]}"
  site "$dir/client/hdfs-site.xml" dfs.replication=1
  site conf/core-site.xml "${core[@]}" "hadoop.tmp.dir=$PWD/data"
  site conf/hdfs-site.xml dfs.replication=1 dfs.permissions.enabled=true \
    "dfs.namenode.http-address=$ip:9870" dfs.namenode.datanode.registration.ip-hostname-check=false \
    "dfs.datanode.hostname=$ip" "dfs.datanode.address=$ip:9866" \
    "dfs.datanode.http.address=$ip:9864" "dfs.datanode.ipc.address=$ip:9867"

  step format jvm jars $server.namenode.NameNode -format -nonInteractive
  daemon datanode jvm jars $server.datanode.DataNode
  daemon namenode jvm jars $server.namenode.NameNode
  await $! webhdfs PUT 9870 /tmp 'op=MKDIRS&permission=1777' --output /dev/null
  touch prepared
  supervise
}

probe() {
  [[ -e $dir/state/prepared ]] && webhdfs_write 9870 /lab-ready
}

main "$@"
