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
  local release java='java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m'
  cp -r "$sources" src

  python3 -m venv venv
  # dbt-core 1.12 downloads its parser from outside the registries.
  venv/bin/python -m pip install --quiet trino dbt-trino 'dbt-core==1.11.*'
  # The release of this that dbt asks for does not run on Python 3.15.
  venv/bin/python -m pip install --quiet --upgrade --no-deps --no-warn-conflicts mashumaro
  launcher dbt '"$here/venv/bin/python" -m dbt.cli.main'
  launcher python '"$here/venv/bin/python" "$here/src/client.py"'
  npm install --silent --prefix src trino-client
  launcher javascript 'node "$here/src/client.cjs"'
  go -C src mod init client
  go -C src get github.com/trinodb/trino-go-client/trino@v1.6.0
  go -C src build -o ../go client.go
  for release in 434 484; do
    maven copy -Dartifact="io.trino:trino-jdbc:$release" -DoutputDirectory=.
    launcher "jdbc-$release" "$java -cp \"\$here/classes:\$here/trino-jdbc-$release.jar\" Client"
  done
  # TPC-H's queries, and their answers at the scale tiny.
  maven copy -Dartifact=io.trino.tpch:tpch:1.2 -DoutputDirectory=.
  jar --extract --file tpch-1.2.jar io/trino/tpch/queries
  mv io/trino/tpch/queries tpch
  fetch_jars '' parser-jars io.trino:trino-parser:484
  javac --release 25 -proc:none -cp 'parser-jars/*' -d classes src/*.java
  launcher parser "$java"' -cp "$here/classes:$here/parser-jars/*" Parser'
}

cached clients build "$LAB_DIR"/{clients.sh,maven.bash} "$sources"/*
echo "$LAB_CACHE/clients"
