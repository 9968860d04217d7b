#!/bin/bash
# Installs Trino's client libraries, builds the programs of e2e/clients on them, and prints their directory.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$LAB_DIR/maven.bash"
sources=$LAB_DIR/../clients

# launcher NAME COMMAND
launcher() {
  # shellcheck disable=SC2016
  printf '#!/bin/sh\nhere=$(dirname "$(realpath "$0")")\nexec %s "$@"\n' "$2" | install /dev/stdin "$1"
}

# shellcheck disable=SC2016
build() {
  local release java='"$here/env/lib/jvm/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m'
  conda_install "$PWD/env" openjdk=25 maven=3.9 python=3.12 pip nodejs=22 go-nocgo=1.26.3
  export JAVA_HOME=$PWD/env/lib/jvm PATH=$PWD/env/bin:$PATH
  cp -r "$sources" src

  python -m pip install --quiet --root-user-action ignore trino 'dbt-trino==1.9.*' 'dbt-core==1.10.*'
  launcher dbt '"$here/env/bin/python" -m dbt.cli.main'
  launcher python '"$here/env/bin/python" "$here/src/client.py"'
  npm install --silent --prefix src trino-client
  launcher javascript '"$here/env/bin/node" "$here/src/client.cjs"'
  (cd src && unset GOROOT && export CGO_ENABLED=0 GOFLAGS=-modcacherw GOPATH=$PWD/../gopath GOCACHE=$PWD/../gopath/cache &&
    go mod init client && go get github.com/trinodb/trino-go-client/trino@v1.1.0 && go build -o ../go client.go)
  for release in 434 484; do
    maven copy -Dartifact="io.trino:trino-jdbc:$release" -DoutputDirectory=.
    launcher "jdbc-$release" "$java -cp \"\$here/classes:\$here/trino-jdbc-$release.jar\" Client"
  done
  # TPC-H's queries, and their answers at the scale tiny.
  maven copy -Dartifact=io.trino.tpch:tpch:1.2 -DoutputDirectory=.
  jar --extract --file tpch-1.2.jar io/trino/tpch/queries
  mv io/trino/tpch/queries tpch
  fetch_jars '' parser-jars io.trino:trino-parser:484
  javac -proc:none -cp 'parser-jars/*' -d classes src/*.java
  launcher parser "$java"' -cp "$here/classes:$here/parser-jars/*" Parser'
  rm -r gopath
}

cached clients build "$LAB_DIR"/{clients.sh,maven.bash} "$sources"/*
echo "$LAB_CACHE/clients"
