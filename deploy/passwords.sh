#!/bin/sh
# passwords.sh POSTGRES_FOLDER GRAFANA_FOLDER: the passwords of docker-compose.yml, as files.
set -eu
umask 027

# The password given, else the one that is in the file, else a new one.
keep() {
  [ -n "$2" ] || [ ! -s "$1" ] || return 0
  printf %s "${2:-$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')}" >"$1"
}

keep "$1/password" "${POSTGRES_PASSWORD:-}"
keep "$2/password" "${GRAFANA_PASSWORD:-}"

umask 077 # libpq ignores a file that anyone else may read.
printf '*:*:*:*:%s\n' "$(sed 's/[\\:]/\\&/g' "$1/password")" >"$1/pgpass"
