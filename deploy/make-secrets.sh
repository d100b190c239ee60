#!/bin/sh
# Makes a self-signed certificate and a token for the API, and another certificate for Dask.
# Usage: make-secrets.sh FOLDER [DNS:NAME | IP:ADDRESS]...
set -eu
folder=${1:?usage: make-secrets.sh FOLDER [DNS:NAME | IP:ADDRESS]...}
shift
names=DNS:localhost,IP:127.0.0.1,DNS:hopsolve
for name; do names=$names,$name; done

# The folder keeps other users out. What it holds is open, as a container mounts it under another user id.
umask 022
mkdir -m 700 "$folder" # fails rather than replace secrets that are in use
trap 'rm -r "$folder"' EXIT

certificate() {
    mkdir "$folder/$1"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj "/CN=hopsolve-$1" \
        -addext "subjectAltName=$2" -addext basicConstraints=critical,CA:FALSE \
        -keyout "$folder/$1/tls.key" -out "$folder/$1/tls.crt"
    chmod 644 "$folder/$1/tls.key"
}
certificate api "$names"
certificate dask DNS:hopsolve-scheduler
token=$(openssl rand -hex 32)
echo "default $token" >"$folder/api/tokens"

trap - EXIT
echo "Callers need $folder/api/tls.crt, and the token in $folder/api/tokens."
