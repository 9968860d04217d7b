#!/usr/bin/env bash
# Apache Ozone: SCM, OM (port 9862), a datanode and HttpFS (port 14000). Client files go to DIR/client.
# shellcheck source-path=SCRIPTDIR source=jvm.bash
. "$(dirname "$0")/jvm.bash"

version=2.2.0

build() {
  local artifact
  install_jdk
  # One class path for each daemon, as in Ozone's own distribution.
  for artifact in hdds-server-scm ozone-manager ozone-datanode ozone-httpfsgateway; do
    fetch_jars '' "$home/$artifact" "org.apache.ozone:$artifact:$version"
  done
  maven copy -Dartifact="org.apache.ozone:ozone-filesystem-hadoop3:$version" -DoutputDirectory="$home/client-jars"
  # The client implements interfaces that Trino's Hadoop 3.3.5 lacks. Trino loads jars in name
  # order, so under this name the newer Hadoop supplies only the classes that are missing.
  cp "$home"/ozone-manager/org.apache.hadoop.hadoop-common-*.jar "$home/client-jars"
}

configure() {
  local role client=(
    "fs.defaultFS=ofs://$ip:9862" fs.ofs.impl=org.apache.hadoop.fs.ozone.RootedOzoneFileSystem
    # The Hadoop client asks for three copies whatever the server's default is.
    ozone.replication=1 ozone.replication.type=RATIS
  )
  local server=(
    "ozone.metadata.dirs=$PWD/metadata" "hdds.datanode.dir=$PWD/data" "ozone.http.basedir=$PWD/tmp"
    "ozone.om.address=$ip" "ozone.scm.names=$ip" "ozone.scm.client.address=$ip"
    "hdds.datanode.hostname=$ip" "hdds.datanode.client.bind.host=$ip"
    ozone.{om,scm}.http.enabled=false hdds.datanode.http.enabled=false ozone.om.s3.grpc.server_enabled=false
    # One small datanode, where the defaults expect three large ones.
    ozone.server.default.replication=1 hdds.scm.safemode.min.datanode=1
    ozone.scm.container.size=256MB ozone.scm.block.size=16MB
    hdds.datanode.volume.min.free.space=100MB hdds.datanode.volume.min.free.space.percent=0
    # The defaults hold the first write back for more than a minute.
    hdds.heartbeat.interval=2s hdds.scm.wait.time.after.safemode.exit=0s ozone.scm.pipeline.creation.interval=2s
  )
  for role in client block.client datanode; do
    server+=("ozone.scm.$role.bind.host=$ip")
  done
  site "$dir/client/core-site.xml" "${client[@]}"
  site conf/core-site.xml "${client[@]}" "hadoop.tmp.dir=$PWD/tmp" "hadoop.proxyuser.$(id -un)."{hosts,groups}'=*'
  site conf/ozone-site.xml "${client[@]}" "${server[@]}"
  site conf/httpfs-site.xml "httpfs.http.hostname=$ip" httpfs.http.port=14000
  cp conf/log4j.properties conf/httpfs-log4j.properties
}

serve() {
  local scm=(jvm hdds-server-scm org.apache.hadoop.hdds.scm.server.StorageContainerManagerStarter)
  local om=(jvm ozone-manager org.apache.hadoop.ozone.om.OzoneManagerStarter)
  prepare_jvm
  configure

  step scm-init "${scm[@]}" --init
  daemon scm "${scm[@]}"
  daemon datanode jvm ozone-datanode org.apache.hadoop.ozone.HddsDatanodeService
  step om-init "${om[@]}" --init
  daemon om "${om[@]}"
  daemon httpfs jvm ozone-httpfsgateway -Dhttpfs.{home,log,temp}.dir="$PWD/tmp" -Dhttpfs.config.dir="$PWD/conf" \
    org.apache.ozone.fs.http.server.HttpFSServerWebServer
  supervise
}

probe() {
  webhdfs PUT 14000 /lab/ready op=MKDIRS && webhdfs_write 14000 /lab/ready/probe
}

main "$@"
