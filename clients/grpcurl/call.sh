#!/bin/sh
# Calls one method with a JSON request from standard input. The server describes its messages by reflection.
# Usage: call.sh METHOD [GRPCURL FLAG]... <REQUEST
set -eu
method=${1:?usage: call.sh METHOD [GRPCURL FLAG]... <REQUEST}
shift
server=${HOPSOLVE_SERVER:-127.0.0.1:50051}

if [ -n "${HOPSOLVE_CERT_FILE:-}" ]; then
    set -- -cert "$HOPSOLVE_CERT_FILE" -key "$HOPSOLVE_KEY_FILE" "$@"
fi
if [ -n "${HOPSOLVE_CA_FILE:-}" ]; then
    set -- -cacert "$HOPSOLVE_CA_FILE" "$@"
elif [ "$server" = "${server#tls://}" ] && [ -z "${HOPSOLVE_CERT_FILE:-}" ]; then
    case ${HOPSOLVE_TOKEN:+${server%:*}} in
    "" | 127.0.0.1 | localhost | "[::1]") set -- -plaintext "$@" ;;
    *) echo "Beyond loopback a token needs TLS: use tls:// or HOPSOLVE_CA_FILE." >&2 && exit 2 ;;
    esac
fi
if [ -n "${HOPSOLVE_TOKEN:-}" ]; then
    # shellcheck disable=SC2016 # grpcurl expands it, which keeps the token out of the process list
    set -- -expand-headers -H 'authorization: Bearer ${HOPSOLVE_TOKEN}' "$@"
fi
exec grpcurl -max-msg-sz 1073741824 -d @ "$@" "${server#tls://}" "hopsolve.v1.SolverService/$method"
