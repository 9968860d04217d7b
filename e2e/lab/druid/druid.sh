#!/bin/bash
# Assembles Druid from published jars, with the official image's name, paths and user, but no start script.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/java.bash"
# The newest release of which MSQ could be fetched. The jars that it lacked come from later ones.
version=27.0.0 hadoop_version=28.0.0 storage_version=29.0.0
pom=org.apache.druid:druid:$version
home=root/opt/druid

# extension ARTIFACT VERSION: without what Druid's pull-deps leaves to lib/.
extension() {
  dependency "org.apache.druid.extensions:$1:$2" com.fasterxml.jackson.core:jackson-{annotations,core,databind} \
    com.squareup.okhttp:okhttp commons-beanutils:commons-beanutils org.apache.commons:commons-compress \
    org.apache.zookeeper:zookeeper | fetch "$pom" "$home/extensions/$1"
}

{
  # Sigar is not on Maven Central, and only optional monitors use it.
  dependency "org.apache.druid:druid-services:$version" 'org.hyperic:*' org.apache.druid:druid-indexing-hadoop
  # Never run, but the list of task types refers to it.
  dependency "org.apache.druid:druid-indexing-hadoop:$hadoop_version" '*:*'
} | fetch "$pom" "$home/lib"

extension druid-multi-stage-query "$version"
for name in druid-s3-extensions druid-azure-extensions postgresql-metadata-storage; do
  extension "$name" "$storage_version"
done

# The newer storage extensions need these classes, compiled against the older Guava.
# That is enough for deep and durable storage on S3, but not for the s3 and azure input sources.
maven copy -Dartifact="org.apache.druid:druid-processing:$storage_version:jar:sources" -DoutputDirectory=work
(cd work && "$JAVA_HOME/bin/jar" --extract --file ./*-sources.jar org/apache/druid/{storage,data/input/impl/systemfield})
"$JAVA_HOME/bin/javac" -proc:none -cp "$home/lib/*" -d work/classes \
  work/org/apache/druid/{storage/{remote/*,ExportStorageProvider},data/input/impl/systemfield/SystemField{,s}}.java
for name in druid-{s3,azure}-extensions; do
  "$JAVA_HOME/bin/jar" --create --file "$home/extensions/$name/backport.jar" -C work/classes .
done
rm -r work

mkdir -m 775 "$home/var"
chown -R 1000:1000 "$home"
pack_root druid "docker.io/apache/druid:$version" '{
  "User": "druid",
  "WorkingDir": "/opt/druid",
  "Env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8"]
}'
