#!/bin/bash
# Creates the user and the database on the first start, from the official image's variables.
set -euo pipefail
[[ $1 != -* ]] || set -- postgres "$@"
[[ $1 == postgres ]] || exec "$@"
user=${POSTGRES_USER:-postgres}
database=${POSTGRES_DB:-$user}

mkdir -p "$PGDATA"
# A volume's fsGroup makes it group-writable at each mount, which the server refuses.
chmod 00700 "$PGDATA" || true

if [[ ! -s $PGDATA/PG_VERSION ]]; then
  initdb --auth=trust --username="$user" --pwfile=<(printf '%s\n' "${POSTGRES_PASSWORD:?}")
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  # Like the official one, this first server answers on the socket only.
  pg_ctl start --options='-c listen_addresses='
  [[ $database == postgres ]] || createdb --username="$user" "$database"
  pg_ctl stop
fi
exec "$@"
